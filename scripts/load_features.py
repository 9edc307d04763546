"""Entry point of the rule load_features. Its argument is the job's spec."""

from dataclasses import replace

from lesionflow.jobs.cohorts import read_cohort, write_cohort
from lesionflow.jobs.job import running
from lesionflow.spectra.steps import apply_steps

with running() as (job, output):
    cohort = read_cohort(job.pack("cohort"))
    features = apply_steps(cohort.features, cohort.wavenumbers, job.settings["spectra"])
    write_cohort(output, replace(cohort, features=features))
