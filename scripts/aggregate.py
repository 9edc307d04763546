"""Entry point of the rule aggregate. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.aggregate import Spec, run

run_job(Spec, run)
