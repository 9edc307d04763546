# From images to the report, on SIMULATED CT scans of 60 nodules. The results say nothing of patients.
# The scans are written to results/.simulated_images/. See docs/images.md.

study: simulated_images
seed: 0

data:
  path: example:simulated_images   # or your own table, with a row a lesion
  id: nodule
  independent_rows: true
  images: {image: ct, mask: mask, modality: ct}
  label: diagnosis
  positive: malignant

evaluation:
  repeats: 20
  inner_folds: 5

methods: [auto, size_only]
