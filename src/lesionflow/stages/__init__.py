"""A module for each rule of the workflow. Each has three parts:

Spec    all that one job needs, typed. Its fields of type `Packs` are the rule's inputs.
plan    run by the main process: the stage's cache key, and the jobs for what the cache lacks.
run     run by a job, from the script of the stage's name.

The `read_` modules and `show_images` have no rule: a study cannot be planned until its cohort is known.
A stage's key follows what its script imports, so a `run` imports what is slow inside the function.
"""
