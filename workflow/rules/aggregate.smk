rule aggregate:
    """Metrics, intervals and the other result tables."""
    input:
        features=needs("aggregate", "features"),
        splits=needs("aggregate", "splits"),
        selections=needs("aggregate", "selections"),
        resamples=needs("aggregate", "resamples"),
        external=needs("aggregate", "external"),
    output:
        pack=pack("aggregate"),
    log:
        log_file("aggregate"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("aggregate"),
        runtime=minutes("aggregate"),
    params:
        command=command("aggregate"),
    shell:
        RUN_SCRIPT
