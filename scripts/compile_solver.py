"""Entry point of the rule compile_solver. Its argument is the job's spec."""

from lesionflow.jobs.compiling import compile_everything
from lesionflow.jobs.job import running

with running():
    compile_everything()
