rule run_resamples:
    """Fit the chosen settings on each training set and score its test set, under both protocols."""
    input:
        features=needs("run_resamples", "features"),
        splits=needs("run_resamples", "splits"),
        rankings=needs("run_resamples", "rankings"),
        selections=needs("run_resamples", "selections"),
        compiled=needs("run_resamples", "compiled"),
    output:
        pack=pack("run_resamples"),
    log:
        log_file("run_resamples"),
    threads: 1
    resources:
        mem_mb=memory("run_resamples"),
        runtime=minutes("run_resamples"),
    params:
        command=command("run_resamples"),
    shell:
        RUN_SCRIPT
