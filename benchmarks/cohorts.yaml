# The public cohorts of docs/auto.md, which credits them. They are not part of lesionflow.
prostatex: {path: prostatex/numeric_feature.csv, label: label, positive: 1, independent_rows: true}
Lipo: {path: worc/WORC-Lipo.csv.gz, label: Target, positive: 1, id: ID, independent_rows: true}
CRLM: {path: worc/WORC-CRLM.csv.gz, label: Target, positive: 1, id: ID, independent_rows: true}
serum_raman:
  {path: serum_raman/spectra.csv, layout: columns, labels: serum_raman/labels.csv, label: diagnosis, group: serum}
algae_raman: {path: algae_raman/spectra, label_pattern: '-(MN|TAP)-', positive: MN, independent_rows: true}
quartzite_raman:
  path: quartzite_raman/raman_raw_data.csv
  id: unique_id
  group: sample_id
  labels: quartzite_raman/metadata.csv
  label: hue
  classes: [Dark, Light]
  positive: Dark
skin_padufes:
  {path: skin_padufes/dataset.csv, label: true_melanoma_label, positive: 1, id: img_id, group: patient_id}
parkinsons: {path: parkinsons/parkinsons.data, label: status, positive: 1, id: name, group_pattern: '(S\d+)'}
dermatology: {path: dermatology/dermatology.arff, label: class, independent_rows: true}
breast_tissue: {path: breast_tissue/Dados csv.csv, label: Class, independent_rows: true}
