"""Entry point of the rule run_permutations. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.run_permutations import Spec, run

run_job(Spec, run)
