"""Entry point of the rule extract_features. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.extract_features import Spec, run

run_job(Spec, run)
