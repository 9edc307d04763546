"""Entry point of the rule rank_features. Its argument is the job's spec."""

from lesionflow.jobs.job import running
from lesionflow.jobs.rankings import job_folds, rank_splits
from lesionflow.recipe import View

with running() as (job, output):
    rank_splits(output, View.from_json(job.settings["view"]), job.covers["depth"], job_folds(job, output))
