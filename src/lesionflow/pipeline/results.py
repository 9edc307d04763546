"""Planning what is made from the fits: the tables and the report."""

from dataclasses import asdict
from typing import Any

from lesionflow.config.study import StudyConfig
from lesionflow.files import digest, source_digest
from lesionflow.pipeline.fitting import SHUFFLING_SOURCE, FittingPlanner
from lesionflow.pipeline.ledger import holding
from lesionflow.pipeline.survey import Survey
from lesionflow.recipe import Method

TABLES_SOURCE = (*SHUFFLING_SOURCE, "statistics", "tables", "model", "csv_writer", "notes", "jobs/results")


def plan_tables(
    config: StudyConfig, fitting: FittingPlanner, methods: dict[str, Method], external: dict[str, Survey]
) -> tuple[str, str]:
    """The key of the tables, and their pack."""
    evaluation, cohort = config.evaluation, fitting.survey.cohort
    shuffles = [str(number) for number in range(evaluation.permutations + 1) if evaluation.permutations]
    entries: list[dict[str, Any]] = []
    for name, method in methods.items():
        selections, resamples = (holding(holders, fitting.names) for holders in fitting.plan_method(method))
        nulls = fitting.plan_shuffles(method, shuffles, evaluation.permutation_splits) if shuffles else {}
        packs = {"selections": selections, "resamples": resamples, "nulls": holding(nulls, shuffles)}
        entries.append({"name": name, "method": asdict(method), "shuffles": shuffles} | packs)
    inputs = {
        "features": [fitting.features],
        "splits": [fitting.splits],
        "external": [found.path for found in external.values()],
        "selections": [path for entry in entries for path in entry["selections"]],
        "resamples": [path for entry in entries for path in entry["resamples"] + entry["nulls"]],
    }
    reading = config.data.model_dump(
        include={"id", "group", "group_pattern", "layout", "spectrum_columns"}, exclude_none=True
    )
    settings = {
        "design": asdict(fitting.design),
        "external": list(external),
        "study": {
            "operating_point": evaluation.model_dump()["operating_point"],
            "subgroups": config.subgroups(),
            "reading": reading,
            "spectra": config.spectra.model_dump(mode="json", exclude_none=True),
        },
    }
    method_keys = [(name, fitting.method_key(method)) for name, method in methods.items()]
    nulls_key = shuffles and (len(shuffles), evaluation.permutation_splits)
    key = digest(
        [found.key for found in (fitting.survey, *external.values())],
        settings,
        method_keys,
        nulls_key,
        source_digest(*TABLES_SOURCE),
    )
    scores = len(methods) * len(fitting.names) * len(cohort.ids) * len(cohort.classes)
    spec = {
        "settings": settings | {"methods": entries},
        "inputs": inputs,
        "seconds": 1 + 1e-5 * scores,
        "memory_mb": fitting.memory_mb(400 * scores),
    }
    return key, fitting.ledger.single("aggregate", key, lambda: spec)[0]
