rule publish:
    """Swap the finished files into results/<study>/, all together. The output is a marker."""
    input:
        tables=needs("publish", "tables"),
        report=needs("publish", "report"),
    output:
        pack=pack("publish"),
    log:
        log_file("publish"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("publish"),
        runtime=minutes("publish"),
    params:
        command=command("publish"),
    shell:
        RUN_SCRIPT
