"""Entry point of the rule make_splits. Its argument is the job's spec."""

from lesionflow.jobs.cohorts import read_cohort, write_splits
from lesionflow.jobs.job import running
from lesionflow.splitting.design import Design, draw_splits

with running() as (job, output):
    cohort = read_cohort(job.pack("features"), features=False)
    write_splits(output, draw_splits(Design(**job.settings["design"]), cohort))
