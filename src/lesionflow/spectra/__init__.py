"""Steps that look at one spectrum at a time, and EMSC, whose reference comes from training rows."""

DESPIKE_WINDOW = 7
PENALISED_BASELINES = ("arpls", "asls", "airpls")
BASELINE_DEGREE = 5
SMOOTH_DEGREE = 2
EMSC_DEGREE = 2
