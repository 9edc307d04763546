"""Entry point of the rule aggregate. Its argument is the job's spec."""

from lesionflow.jobs.job import running
from lesionflow.jobs.results import read_study, write_results

with running() as (job, output):
    write_results(output, read_study(job), job)
