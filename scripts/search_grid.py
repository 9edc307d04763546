"""Entry point of the rule search_grid. Its argument is the job's spec."""

from lesionflow.jobs.job import running
from lesionflow.jobs.rankings import job_folds
from lesionflow.jobs.searches import search_splits
from lesionflow.recipe import Search

with running() as (job, output):
    search_splits(output, Search.from_json(job.settings["search"]), job.covers["points"], job_folds(job, output))
