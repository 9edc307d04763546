"""Metrics, intervals and the other result tables, and the models' files."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from lesionflow.cache.cohorts import read_cohort, read_features, read_splits
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.specs import Packs
from lesionflow.files import digest
from lesionflow.recipe import Method
from lesionflow.sources import code_digest
from lesionflow.splitting.design import Design
from lesionflow.stages import refits, run_bootstrap, run_learning_curve, run_permutations, run_resamples, select_top_k

if TYPE_CHECKING:
    from lesionflow.stages.read_data import DataRead
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class MethodPacks:
    method: Method
    selections: list[str]
    resamples: list[str]
    bootstrap: list[str]
    learning_curve: list[str]
    permutations: list[str]


@dataclass(frozen=True)
class Settings:
    """Those of `tables.study.Study` that come straight from the config."""

    operating_point: Any
    subgroups: list[str]
    patient_score: str
    reading: dict[str, Any]
    spectra: dict[str, Any]


@dataclass(frozen=True)
class Spec:
    features: Packs
    splits: Packs
    external: Packs
    selections: Packs
    resamples: Packs
    bootstrap: Packs
    learning_curve: Packs
    permutations: Packs
    methods: dict[str, MethodPacks]  # the same packs, by method
    external_names: list[str]
    bootstraps: list[str]
    curve_sets: list[str]
    shuffles: list[str]
    design: Design
    settings: Settings


def plan(
    study: "PlannedStudy", methods: dict[str, MethodPacks], external: dict[str, "DataRead"]
) -> tuple[str, list[str]]:
    """The key of the tables, and their pack."""
    config, shuffles = study.config, run_permutations.shuffles_of(study)
    settings = Settings(
        study.operating_point,
        config.subgroups(),
        config.evaluation.patient_score,
        config.data.model_dump(
            include={"id", "group", "group_pattern", "layout", "spectrum_columns", "block"}, exclude_none=True
        ),
        config.spectra.steps_for(study.cohort),
    )
    bootstraps, curve_sets = run_bootstrap.bootstraps_of(study), run_learning_curve.test_sets_of(study)
    fits = [
        (
            name,
            run_resamples.key_of(study, method),
            bootstraps and refits.key_of("run_bootstrap", study, method),
            curve_sets and refits.key_of("run_learning_curve", study, method),
            shuffles and run_permutations.key_of(study, method),
        )
        for name, method in study.methods.items()
    ]
    cohorts = [(name, read.key) for name, read in {"": study.data, **external}.items()]
    key = digest(
        cohorts, fits, len(shuffles), asdict(study.design), asdict(settings), code_digest("scripts/aggregate.py")
    )
    spec = Spec(
        study.features,
        study.splits,
        [read.path for read in external.values()],
        [path for packs in methods.values() for path in packs.selections],
        [path for packs in methods.values() for path in packs.resamples],
        [path for packs in methods.values() for path in packs.bootstrap],
        [path for packs in methods.values() for path in packs.learning_curve],
        [path for packs in methods.values() for path in packs.permutations],
        methods,
        list(external),
        bootstraps,
        curve_sets,
        shuffles,
        study.design,
        settings,
    )
    cases = len(methods) * len(study.cohort.ids) * len(study.cohort.classes)
    scores = cases * (len(study.split_names) + len(bootstraps))
    seconds = 0.8 + 8e-5 * cases + 4e-6 * scores
    cost = {"seconds": seconds, "cache_mb": 2e-5 * scores, "memory_mb": study.memory_mb(400 * scores)}
    return key, [study.planner.single("aggregate", key, spec, **cost)]


def run(spec: Spec, output: Output) -> None:
    from lesionflow.tables.catalogue import result_files
    from lesionflow.tables.study import MethodResults, Study
    from lesionflow.tables.tuning import method_as_run

    cohort, splits, results, capped = read_features(spec.features), read_splits(Pack(spec.splits[0])), [], {}
    for name, packs in spec.methods.items():
        selections, resamples, bootstrap, curve, permutations = (
            list(map(Pack, paths))
            for paths in (packs.selections, packs.resamples, packs.bootstrap, packs.learning_curve, packs.permutations)
        )
        results.append(
            MethodResults(
                name=name,
                method=packs.method,
                picks=select_top_k.read_picks(selections),
                deepest=select_top_k.read_deepest(selections),
                rising=select_top_k.read_rising(selections),
                outcomes=run_resamples.read_outcomes(resamples),
                grid=select_top_k.read_grid(packs.method, selections),
                predictor=run_resamples.read_predictor(resamples),
                shuffles=run_permutations.read_statistics(permutations, spec.shuffles),
                bootstrap=refits.read_batches(bootstrap, cohort, spec.bootstraps),
                learning_curve=refits.read_batches(curve, cohort, spec.curve_sets),
                formula=run_resamples.read_formula(resamples),
                path=run_resamples.read_path(resamples),
                importance=run_resamples.read_importance(resamples, [split.name for split in splits]),
            )
        )
        names = [split.name for split in splits]
        capped[name] = _capped(selections, names) + _capped(resamples, names) + _capped(permutations, spec.shuffles)
        capped[name] += _capped(bootstrap, spec.bootstraps) + _capped(curve, spec.curve_sets)
    external = {name: read_cohort(Pack(path)) for name, path in zip(spec.external_names, spec.external, strict=True)}
    study = Study(
        cohort,
        spec.design,
        splits,
        results,
        external=external,
        examples=Pack(spec.features[0])["examples"],
        **vars(spec.settings),
    )
    output.add_files(result_files(study))
    output.header["record"] = {
        "methods": {found.name: asdict(method_as_run(study, found)) for found in results},
        "fits_capped": sum(capped.values()),
        "fits_capped_by_method": capped,
    }


def _capped(packs: list[Pack], splits: list[str]) -> int:
    """A pack may hold splits that the study no longer has."""
    counts = {split: count for pack in packs for split, count in pack.header["capped"].items()}
    return sum(counts[split] for split in splits)
