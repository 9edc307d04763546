"""Entry point of the rule publish. Its argument is the job's spec."""

from pathlib import Path

from lesionflow.jobs.job import running
from lesionflow.jobs.publishing import publish, run_record

with running() as (job, _):
    tables = job.pack("tables")
    publish(Path(job.settings["folder"]), tables.files(), run_record(job.settings, tables))
