# The example study: the pigmented-skin-lesion recipe (pca_svm) on scikit-learn's Wisconsin breast cancer table.
# Copy this file for your own data. README.md in this folder lists every key.

study: wisconsin            # results go to results/wisconsin/
seed: 0

data:
  path: example:wisconsin   # or your own file; a relative path starts at the working directory
  label: diagnosis          # the column with the diagnosis
  positive: malignant       # the class that sensitivity is about
  # id: lesion              # the column that names each row
  independent_rows: true    # every row is another patient; if not, `group: patient` names their column
  # exclude: ["note_*"]     # columns that are not features

evaluation:
  scheme: holdout
  repeats: 100              # stratified train/test splits
  test_fraction: 0.3
  inner_folds: 10           # folds for tuning, inside each training set
  intervals: quick          # approximate. For a paper use bootstrap, the default, which takes about five times as long.

methods:
  - preset: pca_svm
    k: 1..30                # how many principal components to keep
    C: 2^-5..2^10
    gamma: 2^-8..2^4
  - logistic                # a baseline, on the same splits
