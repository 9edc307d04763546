"""Entry point of the rule publish. Its argument is the job's spec."""

from pathlib import Path

from lesionflow.jobs.job import running
from lesionflow.jobs.publishing import publish, run_record

with running() as (job, _):
    tables = job.pack("tables")
    files = {name: content for pack in [tables, *job.packs("report")] for name, content in pack.files().items()}
    publish(Path(job.settings["folder"]), files, run_record(job.settings, tables))
