"""Entry point of the rule run_bootstrap. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.run_bootstrap import Spec, run

run_job(Spec, run)
