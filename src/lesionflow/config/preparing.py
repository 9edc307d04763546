"""A method as it runs on a cohort, which for spectra includes each view's own steps."""

import json
from dataclasses import replace

from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.config.spectra import StepsConfig, resolve_steps
from lesionflow.errors import InputError
from lesionflow.features.transform import named_columns
from lesionflow.recipe import Method, Search
from lesionflow.spectra import emsc_of

FEWEST_WAVENUMBERS = 16  # with fewer, they are single bands and not a curve


def method_for(config: MethodConfig, cohort: Cohort, study: StepsConfig | None = None) -> Method:
    """`study` has the steps that all methods share. Its EMSC joins each view's steps, as it is fitted in each fit."""
    shared = study.steps if study else {}
    columns = named_columns(config.resolve().searches[0].view, cohort.feature_names)
    used = sum(int((part < len(cohort.wavenumbers or ())).sum()) for part in columns)
    method = config.resolve(raw_spectra=used >= FEWEST_WAVENUMBERS and not shared and config.spectra is None)
    emsc = emsc_of(shared)

    def prepared(search: Search) -> Search:
        own = json.loads(search.view.steps or "{}")
        if own and emsc:
            raise InputError(f"Method {config.name!r}: no step can follow EMSC. Give each method its own EMSC.")
        steps = resolve_steps(own or emsc, cohort, f"Method {config.name!r}: spectra")
        return replace(search, view=replace(search.view, steps=json.dumps(steps, sort_keys=True) if steps else ""))

    return replace(method, searches=tuple(map(prepared, method.searches)))
