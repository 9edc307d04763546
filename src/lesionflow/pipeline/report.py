"""Planning the report. It has a key of its own, so that its settings cost no fit and no table."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from lesionflow.config.report import ReportConfig
from lesionflow.config.study import StudyConfig
from lesionflow.files import PACKAGE, digest, file_digest, source_digest
from lesionflow.pipeline.fitting import FittingPlanner
from lesionflow.splitting.design import WHOLE

DRAWING_LIBRARIES = ("jinja2", "matplotlib", "pillow")


def plan_report(
    config: StudyConfig, fitting: FittingPlanner, record: dict[str, Any], tables_key: str, tables: str
) -> tuple[str | None, list[str]]:
    """The key of the report, and its pack if one is wanted."""
    if not config.report:
        return None, []
    options = ReportConfig() if config.report is True else config.report
    settings = {"record": record, "facts": _facts(fitting), "options": options.model_dump()}
    templates = {path.name: file_digest(path) for path in (PACKAGE / "report/templates").iterdir()}
    key = digest(tables_key, settings, source_digest("report"), templates, [*map(version, DRAWING_LIBRARIES)])
    spec = {
        "settings": settings,
        "inputs": {"tables": [tables]},
        "seconds": 6.0,
        "memory_mb": fitting.memory_mb(600 * options.dpi**2 + 600 * len(fitting.names) * fitting.rows),
    }
    return key, [fitting.ledger.single("report", key, lambda: spec)[0]]


def _facts(fitting: FittingPlanner) -> dict[str, Any]:
    """What the report says of the cohort and its splits, and no table holds."""
    cohort, rows = fitting.survey.cohort, dict(zip(fitting.names, fitting.shape["train_rows"], strict=True))
    outer = [name for name in fitting.names if name.isdigit()]
    return {
        "classes": cohort.classes,
        "features": len(cohort.feature_names),
        "design": asdict(fitting.design),
        "splits": len(outer),
        "pairs": len({*fitting.names} - {WHOLE, *outer}),
        "train_rows": sorted({rows[name] for name in outer}),
        "inner_folds": sorted({fitting.folds_of[name] for name in outer}),
    }
