"""The report and its figures, from the tables alone. With a key of its own, its settings cost no fit and no table."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.specs import Packs
from lesionflow.files import digest, file_digest
from lesionflow.sources import PACKAGE, code_digest
from lesionflow.splitting.design import WHOLE

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    tables: Packs
    record: dict[str, Any]  # as in run.json
    facts: dict[str, Any]
    options: dict[str, Any]  # the config's `report`


def plan(
    study: "PlannedStudy", record: dict[str, Any], tables_key: str, tables: list[str]
) -> tuple[str | None, list[str]]:
    """The key of the report, and its pack if one is wanted."""
    if (options := study.config.report_options()) is None:
        return None, []
    spec = Spec(tables, record, _facts(study), options.model_dump())
    templates = {path.name: file_digest(path) for path in (PACKAGE / "report/templates").iterdir()}
    key = digest(tables_key, spec.record, spec.facts, spec.options, code_digest("scripts/report.py"), templates)
    memory_mb = study.memory_mb(600 * options.dpi**2 + 600 * len(study.split_names) * study.rows)
    return key, [study.planner.single("report", key, spec, seconds=3.0, cache_mb=4.0, memory_mb=memory_mb)]


def run(spec: Spec, output: Output) -> None:
    from lesionflow.report.page import report_files
    from lesionflow.report.results import Results

    tables = Pack(spec.tables[0])
    record = spec.record | tables.header["record"]
    output.add_files(report_files(Results(tables.files(), record, spec.facts, spec.options)))


def _facts(study: "PlannedStudy") -> dict[str, Any]:
    """What the report says of the cohort and its splits, and no table holds."""
    from lesionflow.config.clinical import added_value_pairs  # the job does without the config

    names, categories = study.cohort.feature_names, study.cohort.categories
    columns, clinical = ([categories.get(name, [name])[0] for name in some] for some in (names, study.cohort.clinical))
    outer = {name: size for name, size in study.sizes.items() if name.isdigit()}
    scored = [size for name, size in study.sizes.items() if name not in (WHOLE, *outer)] or [*outer.values()]
    return {
        "classes": study.cohort.classes,
        "features": len(study.cohort.feature_names),
        "predictors": [names, columns, list(dict.fromkeys(clinical))],
        "spectra": study.cohort.schema().screening | {"steps": study.config.spectra.steps_for(study.cohort)},
        "design": asdict(study.design),
        "splits": len(outer),
        "pairs": len(study.sizes.keys() - {WHOLE, *outer}),
        "train_rows": sorted({size.train_rows for size in outer.values()}),
        "train_patients": round(sum(size.train_patients for size in scored) / len(scored)),
        "added_value": added_value_pairs(study.config.methods, study.cohort),
        "inner_folds": sorted({size.inner_folds for size in outer.values()}),
    }
