rule report:
    """report.html and its figures, from the tables alone."""
    input:
        tables=needs("report", "tables"),
    output:
        pack=pack("report"),
    log:
        log_file("report"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("report"),
        runtime=minutes("report"),
    params:
        command=command("report"),
    shell:
        RUN_SCRIPT
