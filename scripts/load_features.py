"""Entry point of the rule load_features. Its argument is the job's spec."""

from lesionflow.jobs.cohorts import read_cohort, write_cohort
from lesionflow.jobs.job import running

with running() as (job, output):
    write_cohort(output, read_cohort(job.pack("cohort")))
