# The skin Raman recipe (paraconsistent) on a SIMULATED cohort of the paper's shape: 223 spectra, 400 to 1800 cm^-1.
# The paper's data is not public. These results show how the method runs and say nothing of patients.

study: simulated_skin_raman
seed: 0

data:
  path: example:simulated_raman   # or your own spectra; docs/spectra.md shows the layouts
  id: spectrum
  independent_rows: true
  label: tissue                   # NO 30, BCC 115, SCC 21, AK 57
  classes:                        # the paper's main grouping; a label that is not listed is left out
    normal: [NO]
    carcinoma: [BCC, SCC]
    keratosis: [AK]

# spectra:                        # optional steps, each on one spectrum at a time
#   baseline: arpls
#   normalise: vector

evaluation:
  scheme: holdout
  repeats: 100

methods:
  - paraconsistent
