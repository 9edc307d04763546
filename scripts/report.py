"""Entry point of the rule report. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.report import Spec, run

run_job(Spec, run)
