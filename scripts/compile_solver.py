"""Entry point of the rule compile_solver. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.compile_solver import Spec, run

run_job(Spec, run)
