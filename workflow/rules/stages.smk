"""A rule for each stage. Its code is in lesionflow.stages, and its entry point in scripts/, both under its name."""


rule compile_solver:
    """Compile the study's classifiers for this processor, once, before the jobs that need them fan out."""
    output:
        pack("compile_solver"),
    log:
        LOG,
    priority: 1
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule extract_features:
    """Features from the images and masks that its spec names, many cases to a job. Set by `data.images`."""
    output:
        pack("extract_features"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule load_features:
    """The cohort that was read for planning, with the steps for each spectrum. Set by `data` and `spectra`."""
    input:
        cohort=reads("cohort"),
        extracted=reads("extracted"),
    output:
        pack("load_features"),
    log:
        LOG,
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule make_splits:
    """Who is trained on and who is tested, with the inner folds. Set by `evaluation` and `seed`."""
    input:
        features=reads("features"),
    output:
        pack("make_splits"),
    log:
        LOG,
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule rank_features:
    """Impute, scale and rank on the training rows of every fit. Set by a method's `ranking` and `scaling`."""
    input:
        features=reads("features"),
        splits=reads("splits"),
    output:
        pack("rank_features"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule search_grid:
    """Cross-validate a part of a method's grid in the inner folds. Set by its classifier and axes."""
    input:
        features=reads("features"),
        splits=reads("splits"),
        rankings=reads("rankings"),
        compiled=reads("compiled"),
    output:
        pack("search_grid"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule select_top_k:
    """The best k and the best settings of each split, and of the whole cohort. Set by a method's `metric`."""
    input:
        searches=reads("searches"),
    output:
        pack("select_top_k"),
    log:
        LOG,
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule run_resamples:
    """Fit the chosen settings on each training set and score its test set, nested and tuned once, with importance."""
    input:
        features=reads("features"),
        splits=reads("splits"),
        rankings=reads("rankings"),
        searches=reads("searches"),
        selections=reads("selections"),
        compiled=reads("compiled"),
    output:
        pack("run_resamples"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule run_bootstrap:
    """The whole nested procedure on bootstrap samples, for the intervals. Set by `evaluation.intervals`."""
    input:
        features=reads("features"),
        compiled=reads("compiled"),
    output:
        pack("run_bootstrap"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule run_learning_curve:
    """The whole nested procedure on training sets of five sizes. Set by `evaluation.learning_curve`."""
    input:
        features=reads("features"),
        compiled=reads("compiled"),
    output:
        pack("run_learning_curve"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule run_permutations:
    """The whole nested procedure on shuffled labels. Set by `evaluation.permutations`."""
    input:
        features=reads("features"),
        compiled=reads("compiled"),
    output:
        pack("run_permutations"),
    log:
        LOG,
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule aggregate:
    """Metrics, intervals, the other result tables and the models' files. Set by `evaluation` and `external`."""
    input:
        features=reads("features"),
        splits=reads("splits"),
        selections=reads("selections"),
        resamples=reads("resamples"),
        bootstrap=reads("bootstrap"),
        learning_curve=reads("learning_curve"),
        permutations=reads("permutations"),
        external=reads("external"),
    output:
        pack("aggregate"),
    log:
        LOG,
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule report:
    """report.html and its figures, from the tables alone. Set by `report`."""
    input:
        tables=reads("tables"),
    output:
        pack("report"),
    log:
        LOG,
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT


rule publish:
    """Swap the finished files into results/<study>/, all together. Its pack marks that this was done."""
    input:
        tables=reads("tables"),
        report=reads("report"),
        images=reads("images"),
    output:
        pack("publish"),
    log:
        LOG,
    localrule: True
    conda:
        environment
    threads: claimed_cores
    resources:
        mem_mb=memory,
        runtime=runtime,
    shell:
        RUN_SCRIPT
