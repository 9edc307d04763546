"""Entry point of the rule run_resamples. Its argument is the job's spec."""

from lesionflow.jobs.cohorts import read_cohort
from lesionflow.jobs.job import running
from lesionflow.jobs.permutations import run_shuffles
from lesionflow.jobs.rankings import job_folds
from lesionflow.jobs.resamples import resample_splits
from lesionflow.jobs.selections import read_picks
from lesionflow.recipe import Method
from lesionflow.splitting.design import Design

with running() as (job, output):
    method = Method.from_json(job.settings["method"])
    if "null_design" in job.settings:
        cohort, design = read_cohort(job.pack("features")), Design(**job.settings["null_design"])
        run_shuffles(output, method, cohort, design, job.covers["splits"])
    else:
        resample_splits(output, method, read_picks(job.packs("selections")), job_folds(job, output))
