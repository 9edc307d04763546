# lesionflow: how well does a classifier tell the diagnoses of a small cohort apart?
#
# The target rules plan the study. Each job then has a spec, which names the packs that it reads. See docs/reruns.md.


include: "workflow/rules/common.smk"


rule all:
    input:
        everything,


include: "workflow/rules/stages.smk"
include: "workflow/rules/targets.smk"


onstart:
    STUDY.start()


onsuccess:
    STUDY.succeed()


onerror:
    STUDY.fail()
