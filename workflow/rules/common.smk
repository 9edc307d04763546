"""What the rules have in common. Each takes its inputs and resources from its job's spec."""

import os
import sys
from pathlib import Path

from snakemake.utils import min_version

from lesionflow import SNAKEFILE
from lesionflow.cache.launch import ENVIRONMENT
from lesionflow.cache.layout import CACHE, RESULTS, STAGES
from lesionflow.pipeline.workflow import Study, job_of, memory_mb, minutes

min_version("9.20")

ALONE = Path(workflow.main_snakefile).resolve() == Path(SNAKEFILE).resolve()  # or else a module of a host
STUDY = Study(config, workflow.configfiles, ALONE, workflow)
PACK = f"{CACHE}/{{stage}}/{{key}}/{{job}}.zip"
LOG = f"{CACHE}/{{stage}}/{{key}}/{{job}}.log"

# Paths go by the environment: in `params` or in the command, a moved install would make a host run every job again.
os.environ.update(LESIONFLOW_PYTHON=sys.executable, LESIONFLOW_SCRIPTS=str(Path(SNAKEFILE).with_name("scripts")))
RUN_SCRIPT = " ".join(
    [
        *(f"{name}={value}" for name, value in ENVIRONMENT.items()),
        "python" if config.get("conda_env") else '"$LESIONFLOW_PYTHON"',
        '-P -m lesionflow.cache.launch "$LESIONFLOW_SCRIPTS"/{wildcards.stage}.py {output:q} 2> {log:q}',
    ]
)


def pack(stage):
    """The studies of one host share the cache, so the first one's rules make every study's packs."""
    return f"{CACHE}/{{stage,{stage if STUDY.is_first else '(?!)'}}}/{{key,[0-9a-f]+}}/{{job,[-0-9a-f]+}}.zip"


def reads(name):
    return lambda wildcards: job_of(PACK.format(**wildcards)).inputs[name]


def memory(wildcards, attempt):
    return memory_mb(PACK.format(**wildcards), attempt)


def claimed_cores(wildcards):
    return job_of(PACK.format(**wildcards)).cores


def runtime(wildcards, attempt):
    return minutes(PACK.format(**wildcards), attempt)


def environment(wildcards):
    return config.get("conda_env")


def cores():
    try:
        return workflow.cores or 1
    except WorkflowError:  # none were given, as for --dag or on a cluster
        return 1


def planned(stage):
    def packs(wildcards):
        if config.get("upstream"):
            checkpoints.await_tables.get()
        if STUDY.extraction(cores()) and stage != "extract_features":
            checkpoints.await_features.get()
            STUDY.resume(cores(), stage)
        return STUDY.packs(cores(), stage)

    return packs


published = planned("publish")  # for a host's rules to depend on


def everything(wildcards):
    """With the result files, for Snakemake's own --report."""
    marks = published(wildcards)
    files = STUDY.results() if ALONE else {}
    return marks + [report(path, category=STUDY.config.study, labels={"file": name}) for name, path in files.items()]
