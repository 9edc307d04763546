"""Entry point of the rule run_learning_curve. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.run_learning_curve import Spec, run

run_job(Spec, run)
