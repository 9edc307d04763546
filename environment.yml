# From this folder: micromamba create --file environment.yml (or conda env create --file environment.yml)
name: lesionflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:  # Snakemake is not on conda-forge
      - --constraint requirements.lock
      - --editable .[images]
