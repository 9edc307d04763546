"""Entry point of the rule select_top_k. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.select_top_k import Spec, run

run_job(Spec, run)
