"""Entry point of the rule select_top_k. Its argument is the job's spec."""

from lesionflow.jobs.job import running
from lesionflow.jobs.packs import Pack
from lesionflow.jobs.selections import select_splits
from lesionflow.recipe import Method

with running() as (job, output):
    searches = {int(index): list(map(Pack, paths)) for index, paths in job.settings["searches"].items()}
    select_splits(output, Method.from_json(job.settings["method"]), job.covers["splits"], searches)
