rule compile_solver:
    """Compile the solver for this processor, once, before the jobs that need it fan out."""
    output:
        pack=pack("compile_solver"),
    log:
        log_file("compile_solver"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory("compile_solver"),
        runtime=minutes("compile_solver"),
    params:
        command=command("compile_solver"),
    shell:
        RUN_SCRIPT
