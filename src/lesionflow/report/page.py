"""The report's sections in their order, and its files."""

import re
from base64 import b64encode
from functools import partial

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from lesionflow.report import signatures, tables
from lesionflow.report.blocks import Section
from lesionflow.report.characteristics import characteristics
from lesionflow.report.figures import curves, explanations, intervals, reproducibility, spectra, tuning
from lesionflow.report.figures import signatures as drawn
from lesionflow.report.figures.canvas import pictures
from lesionflow.report.figures.flow import flow_chart
from lesionflow.report.figures.learning_curve import learning_curve
from lesionflow.report.results import Results
from lesionflow.report.text import answer
from lesionflow.report.text.checklists import checklists
from lesionflow.report.text.explanations import describe_screening
from lesionflow.report.text.methods import describe_cohort, describe_other, describe_splits, methods_text
from lesionflow.report.word import word_bytes

SIMULATED = "Simulated data. Nothing here describes real patients."
LEFT_OUT = re.compile("((Test set|External cohort .*): )?Left out ")
OPTIMISM = (
    "Only the nested figures are fit to report. A method that is tuned once on all cases has had help from its test "
    "cases in choosing its setting, and one scored on its own training rows has seen the answers."
)
CHECKLISTS = (
    "These tables show where this run answers an item and what is left to the author. They help in filling in the "
    "official forms and do not replace them."
)


def report_files(results: Results) -> dict[str, bytes]:
    shown = [section for section in sections(results) if section.tables or section.pictures or section.paragraphs]
    files = {"report.html": _render(results, shown).encode(), "report.docx": _word(results, shown)}
    for picture in (picture for section in shown for picture in section.pictures):
        files |= {f"figures/{picture.name}.svg": picture.svg, f"figures/{picture.name}.png": picture.png}
    return files


def sections(results: Results) -> list[Section]:
    return [
        Section(
            "Cohort",
            [describe_cohort(results)],
            [
                *characteristics(results),
                *tables.cohort(results),
                *tables.left_out(results),
                *tables.single_predictors(results),
            ],
            pictures(results, flow_chart, spectra.preparation, explanations.class_means, spectra.class_differences),
            [note for note in results.notes if not LEFT_OUT.match(note)],  # those have a table
        ),
        Section("Reproducibility", describe_screening(results), [], pictures(results, reproducibility.icc)),
        Section(
            "Performance",
            [describe_splits(results)],
            [
                *tables.subgroups(results, leading=True),
                *tables.performance(results),
                *tables.comparisons(results),
                *tables.classes(results),
                *tables.patients(results),
            ],
            pictures(results, intervals.methods, curves.roc, curves.precision_recall, curves.confusion),
        ),
        _frozen_models(results, "Test set", "test"),
        _frozen_models(results, "External validation", "external"),
        Section(
            "Probabilities",
            [],
            [*tables.calibration(results), *tables.cut_offs(results)],
            pictures(results, curves.calibration, curves.decision),
        ),
        Section("Learning curve", [], [*tables.learning_curve(results)], pictures(results, learning_curve)),
        Section("Optimism", [OPTIMISM], [*tables.optimism(results)]),
        Section(
            "Tuning and stability",
            [],
            [*tables.final_models(results), *tables.hard_cases(results)],
            pictures(results, tuning.searches, tuning.stability),
            answer.grid_remarks(results),
        ),
        Section(
            "What the models use",
            tables=[*signatures.importance(results)],
            pictures=pictures(
                results,
                spectra.importance,
                spectra.vip,
                drawn.importance,
                drawn.distributions,
                explanations.scree,
                explanations.component_scatter,
                explanations.loadings,
                tuning.selected_features,
                explanations.patterns,
            ),
        ),
        Section(
            "The final models in full",
            signatures.formulas(results),
            [*signatures.final_features(results), *signatures.coefficients(results)],
            pictures(results, drawn.nomograms, drawn.lasso),
        ),
        Section("Subgroups", [], [*tables.subgroups(results)], pictures(results, intervals.subgroups)),
        Section("Permutation test", [], [*tables.permutation_test(results)], pictures(results, intervals.permutation)),
        Section("Methods", methods_text(results)),
        Section("Reporting checklists", [CHECKLISTS], [*checklists(results)]),
    ]


def _frozen_models(results: Results, title: str, role: str) -> Section:
    others = [other for other in results.others if other.role == role]
    return Section(
        title,
        [" ".join(describe_other(results, other)) for other in others],
        [table for other in others for table in tables.frozen_models(results, other)],
        pictures(results, *(partial(curves.frozen_models, other=other) for other in others)),
    )


def _title(results: Results) -> str:
    return str(results.options["title"] or results.config["study"])


def _word(results: Results, shown: list[Section]) -> bytes:
    *found, methods, last = shown
    opening = [text for text in (results.options["description"], SIMULATED * results.simulated) if text]
    summary = Section("Summary", answer.answer(results), remarks=answer.cautions(results))
    return word_bytes(_title(results), opening, methods, [summary, *found], last)


def _render(results: Results, shown: list[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("lesionflow.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    return environment.get_template("report.html.jinja").render(
        title=_title(results),
        description=results.options["description"],
        simulated=SIMULATED * results.simulated,
        headline=results.headline,
        key_figures=answer.key_figures(results),
        answer=answer.answer(results),
        cautions=answer.cautions(results),
        sections=shown,
        config=yaml.safe_dump(results.shown_config, sort_keys=False, allow_unicode=True, default_flow_style=None),
        version=results.record["versions"]["lesionflow"],
    )
