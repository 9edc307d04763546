"""Entry point of the rule make_splits. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.make_splits import Spec, run

run_job(Spec, run)
