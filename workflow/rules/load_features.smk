rule load_features:
    """The cohort as the later stages use it."""
    input:
        cohort=needs("load_features", "cohort"),
    output:
        pack=pack("load_features"),
    log:
        log_file("load_features"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("load_features"),
        runtime=minutes("load_features"),
    params:
        command=command("load_features"),
    shell:
        RUN_SCRIPT
