rule rank_features:
    """Impute, scale and rank on the training rows of every fit."""
    input:
        features=needs("rank_features", "features"),
        splits=needs("rank_features", "splits"),
    output:
        pack=pack("rank_features"),
    log:
        log_file("rank_features"),
    threads: 1
    resources:
        mem_mb=memory("rank_features"),
        runtime=minutes("rank_features"),
    params:
        command=command("rank_features"),
    shell:
        RUN_SCRIPT
