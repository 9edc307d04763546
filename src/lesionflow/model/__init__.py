"""A method's final model: tuned and fitted on the whole cohort, saved, and run on new cases."""
