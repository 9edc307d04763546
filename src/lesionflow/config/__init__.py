"""The study's settings: typed models that hold every default, and the reading of them from YAML."""
