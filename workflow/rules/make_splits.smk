rule make_splits:
    """Who is trained on and who is tested, with the inner folds."""
    input:
        features=needs("make_splits", "features"),
    output:
        pack=pack("make_splits"),
    log:
        log_file("make_splits"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("make_splits"),
        runtime=minutes("make_splits"),
    params:
        command=command("make_splits"),
    shell:
        RUN_SCRIPT
