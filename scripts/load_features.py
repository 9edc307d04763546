"""Entry point of the rule load_features. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.load_features import Spec, run

run_job(Spec, run)
