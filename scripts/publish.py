"""Entry point of the rule publish. Its argument is the pack to make."""

from lesionflow.cache.job import run_job
from lesionflow.stages.publish import Spec, run

run_job(Spec, run)
