# The pancreatic-tumour recipe (sigmoid_svm) on a SIMULATED cohort of the paper's size: 77 tumours.
# The paper's data is not public. These results show how the method runs and say nothing of patients.

study: simulated_pancreas_ct
seed: 0

data:
  path: example:simulated_ct   # or your own PyRadiomics export
  id: tumour
  independent_rows: true
  label: grade
  positive: high

evaluation:
  scheme: leave_one_out

methods:
  - sigmoid_svm                # 12 features, chosen inside each training set
