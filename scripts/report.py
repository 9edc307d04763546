"""Entry point of the rule report. Its argument is the job's spec."""

from lesionflow.jobs.job import running
from lesionflow.report.page import report_files
from lesionflow.report.results import Results

with running() as (job, output):
    tables = job.pack("tables")
    settings = job.settings | {"record": job.settings["record"] | tables.header["record"]}
    output.add_files(report_files(Results(tables.files(), **settings)))
