# lesionflow: how well does a classifier tell the diagnoses of a small cohort apart?
#
# The study is planned before any job starts, and the rules are asked only for what the cache lacks.


include: "workflow/rules/common.smk"
include: "workflow/rules/planning.smk"
include: "workflow/rules/compile_solver.smk"
include: "workflow/rules/load_features.smk"
include: "workflow/rules/make_splits.smk"
include: "workflow/rules/rank_features.smk"
include: "workflow/rules/search_grid.smk"
include: "workflow/rules/select_top_k.smk"
include: "workflow/rules/run_resamples.smk"
include: "workflow/rules/aggregate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/environment.smk"


rule all:
    default_target: True
    localrule: True
    input:
        targets,
