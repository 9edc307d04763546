"""Steps that look at one spectrum at a time. They learn nothing from the cohort, so they run once, before any split."""

DESPIKE_WINDOW = 7
PENALISED_BASELINES = ("arpls", "asls", "airpls")
BASELINE_STIFFNESS = 1e5
BASELINE_DEGREE = 5
SMOOTH_DEGREE = 2
