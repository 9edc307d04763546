"""Entry point of the rule search_grid. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.search_grid import Spec, run

run_job(Spec, run)
