"""Optional steps that look at one spectrum at a time."""

from lesionflow.config.section import Section


class SpectraConfig(Section):
    pass
