rule search_grid:
    """Cross-validate a pack of k x C x gamma cells. Most of a study's time goes here."""
    input:
        features=needs("search_grid", "features"),
        splits=needs("search_grid", "splits"),
        rankings=needs("search_grid", "rankings"),
        compiled=needs("search_grid", "compiled"),
    output:
        pack=pack("search_grid"),
    log:
        log_file("search_grid"),
    threads: 1
    resources:
        mem_mb=memory("search_grid"),
        runtime=minutes("search_grid"),
    params:
        command=command("search_grid"),
    shell:
        RUN_SCRIPT
