"""Entry point of the rule rank_features. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.rank_features import Spec, run

run_job(Spec, run)
