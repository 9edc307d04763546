# The cohorts of docs/auto.md that played no part in designing `auto`. Tuning on them would spoil that.
# The first two are features.csv of an image study with the default settings. The next three are in R's modeldata.
lidc: {path: lidc_features.csv, id: id, labels: lidc_labels.csv, label: diagnosis, positive: malignant, group: patient}
isic:
  {path: isic_features.csv, id: id, labels: isic_labels.csv, label: diagnosis, positive: melanoma, independent_rows: true}
ischemic_stroke: {path: ischemic_stroke.csv, label: stroke, positive: yes, independent_rows: true, features: "*"}
ad_data: {path: ad_data.csv, label: Class, positive: Impaired, independent_rows: true, clinical: [Genotype], features: "*"}
pd_speech: {path: pd_speech.csv, label: class, positive: PD, independent_rows: true, features: "*"}
wisconsin: {path: "example:wisconsin", label: diagnosis, positive: malignant, independent_rows: true}
