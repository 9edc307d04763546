"""From the files that researchers have to a `Cohort`."""
