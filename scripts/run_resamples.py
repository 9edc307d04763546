"""Entry point of the rule run_resamples. Its argument is the job's spec."""

from lesionflow.jobs.job import running
from lesionflow.jobs.rankings import job_folds
from lesionflow.jobs.resamples import resample_splits
from lesionflow.jobs.selections import read_picks
from lesionflow.recipe import Method

with running() as (job, output):
    method, picks = Method.from_json(job.settings["method"]), read_picks(job.packs("selections"))
    resample_splits(output, method, picks, job_folds(job, output))
