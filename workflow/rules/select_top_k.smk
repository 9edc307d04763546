rule select_top_k:
    """The best k, C and gamma of each split, and of the whole cohort."""
    input:
        searches=needs("select_top_k", "searches"),
    output:
        pack=pack("select_top_k"),
    log:
        log_file("select_top_k"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("select_top_k"),
        runtime=minutes("select_top_k"),
    params:
        command=command("select_top_k"),
    shell:
        RUN_SCRIPT
