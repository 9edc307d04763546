"""Planning the stages that fit: from the features to each method's resamples."""

from dataclasses import asdict
from functools import cached_property
from importlib.metadata import version
from typing import Any

from lesionflow.classifiers import classifier_of, libraries_of
from lesionflow.config.study import StudyConfig
from lesionflow.features.transform import named_columns
from lesionflow.files import digest, source_digest
from lesionflow.jobs.cohorts import describe_splits
from lesionflow.linear_algebra import BLOCK
from lesionflow.native import store
from lesionflow.pipeline.ledger import Holders, Ledger, Wanted, holding
from lesionflow.pipeline.survey import Survey, versions
from lesionflow.recipe import PROTOCOLS, Method, Point, Search, View
from lesionflow.splitting.design import WHOLE, draw_splits
from lesionflow.splitting.shuffling import null_design

SPLITTING_SOURCE = ("splitting", "cohort", "jobs/cohorts", "jobs/packs")
RANKING_SOURCE = (*SPLITTING_SOURCE, "features", "linear_algebra", "recipe", "jobs/rankings")
FITTING_SOURCE = (
    *RANKING_SOURCE,
    *store.COMPILED_SOURCE,
    "calibration",
    "model/array_json",
    "model/fitting",
    "model/predictor",
    "search",
    "jobs/searches",
    "jobs/selections",
    "jobs/resamples",
)
SHUFFLING_SOURCE = ("statistics/permutation", "statistics/metrics", "jobs/permutations")
NUMERIC_LIBRARIES = ("numpy", "numba", "scipy")
BASE_MEMORY_MB = 400
COMPILE_SECONDS = 25.0
LEAST_DEPTH = 3 * BLOCK  # ranking deeper than asked is nearly free, and lets k grow without ranking again
FOLD_SECONDS = 3e-4  # Python's share of any fit


def _library_versions(*searches: Search) -> dict[str, str]:
    return {name: version(name) for search in searches for name in libraries_of(search)}


class FittingPlanner:
    def __init__(self, config: StudyConfig, survey: Survey, ledger: Ledger) -> None:
        self.survey, self.ledger, self.design = survey, ledger, config.design()
        cohort, libraries = survey.cohort, [versions()[name] for name in NUMERIC_LIBRARIES]
        self.data_bytes = 8 * len(cohort.ids) * len(cohort.feature_names)
        steps = config.spectra.model_dump(mode="json", exclude_none=True)
        prepared = [steps, source_digest("spectra"), versions()] if steps else None
        self.features, _ = ledger.single(
            "load_features",
            digest(survey.key, prepared),
            lambda: {
                "settings": {"spectra": steps},
                "inputs": {"cohort": [survey.path]},
                "memory_mb": self.memory_mb(0),
                "seconds": 0.2 + self.data_bytes / 3e8,
            },
        )
        sites = cohort.annotations.get(self.design.hold_out_by or "")
        drawn_from = cohort.labels.tolist(), cohort.units.tolist(), sites, source_digest(*SPLITTING_SOURCE), libraries
        self.splits, self.shape = ledger.single(
            "make_splits", digest(asdict(self.design), drawn_from), self._splits_job
        )
        self.names: list[str] = self.shape["splits"]
        self.rows = round(sum(self.shape["train_rows"]) / len(self.names))
        self.folds: int = max(self.shape["inner_folds"])
        self.folds_of = dict(zip(self.names, self.shape["inner_folds"], strict=True))
        self.basis = digest(survey.fitting_digest, prepared, asdict(self.design.without_counts()), sites, libraries)

    def memory_mb(self, working_bytes: float) -> int:
        return BASE_MEMORY_MB + round((5 * self.data_bytes + working_bytes) / 2**20)

    def method_key(self, method: Method) -> str:
        views = [self._view_key(search.view) for search in method.searches]
        return digest(views, asdict(method), _library_versions(*method.searches), source_digest(*FITTING_SOURCE))

    def plan_method(self, method: Method) -> tuple[Holders, Holders]:
        """The packs with the method's selections, and those with its resamples."""
        key, settings = self.method_key(method), {"method": asdict(method)}
        rankings = [self._rank(search) for search in method.searches]
        searches = {index: self._search(method.searches[index], rankings[index]) for index in method.tuned}

        def selection_job(splits: list[str], _: list[Any]) -> dict[str, Any]:
            packs = {index: holding(holders, splits) for index, holders in searches.items()}
            return {
                "settings": settings | {"searches": packs},
                "inputs": {"searches": [p for ps in packs.values() for p in ps]},
            }

        def resample_job(splits: list[str], _: list[Any]) -> dict[str, Any]:
            inputs = self.fit_inputs(rankings, splits) | {"selections": holding(selections, [WHOLE, *splits])}
            return {"settings": settings, "inputs": inputs, "memory_mb": self.fit_memory_mb(*method.searches)}

        cells = sum(search.size for search in method.searches)
        selections = self.ledger.cover(
            "select_top_k", key, Wanted(self.names, lambda _: 1e-3 + 1e-7 * cells), selection_job
        )
        wanted = Wanted(self.names, lambda _: self.resample_seconds(method, len(PROTOCOLS)))
        return selections, self.ledger.cover("run_resamples", key, wanted, resample_job)

    def plan_shuffles(self, method: Method, shuffles: list[str], splits: int) -> Holders:
        """Each shuffle is a small study of its own, of which only the statistic is kept."""
        design = null_design(self.design, splits)
        count = (
            len(self.names) - 1
            if design.hold_out_by
            else design.repeats * (design.folds if design.scheme == "kfold" else 1)
        )
        searches = [method.searches[index] for index in method.tuned]
        seconds = sum(self.point_seconds(search, point) for search in searches for point in search.points)
        seconds += self.resample_seconds(method)
        seconds += (self.folds + 1) * sum(map(self.view_seconds, {search.view for search in method.searches}))
        spec = {
            "settings": {"method": asdict(method), "null_design": asdict(design)},
            "inputs": self.fit_inputs([], []) | {"selections": []},
            "memory_mb": self.fit_memory_mb(*method.searches),
        }
        key = digest(self.method_key(method), asdict(design), source_digest(*SHUFFLING_SOURCE))
        return self.ledger.cover("run_resamples", key, Wanted(shuffles, lambda _: count * seconds), lambda *_: spec)

    def fit_inputs(self, rankings: list[Holders], splits: list[str]) -> dict[str, list[str]]:
        ranked = [path for holders in rankings if holders for path in holding(holders, splits)]
        return {
            "features": [self.features],
            "splits": [self.splits],
            "rankings": list(dict.fromkeys(ranked)),
            "compiled": self.compiled,
        }

    def fit_memory_mb(self, *searches: Search) -> int:
        return self.memory_mb(
            max(classifier_of(search).memory(len(self.survey.cohort.ids), search.k[-1]) for search in searches)
        )

    @cached_property
    def compiled(self) -> list[str]:
        if store.ready_marker().exists():
            return []
        return [self.ledger.add("compile_solver", store.folder().name, {}, seconds=COMPILE_SECONDS, memory_mb=1000)]

    def search_fits(self, search: Search, splits: list[str], points: int) -> int:
        return points * search.fits_per_point * sum(self.folds_of[split] for split in splits)

    def point_seconds(self, search: Search, point: Point) -> float:
        """On all the inner folds of one split."""
        rows, classes = self.rows - self.rows // self.folds, len(self.survey.cohort.classes)
        shared = FOLD_SECONDS + (self.view_seconds(search.view) if search.view.ranking == "none" else 0)
        points = search.size / search.fits_per_point
        return self.folds * (
            classifier_of(search).seconds(rows, classes, point[0], search.fits_per_point) + shared / points
        )

    def resample_seconds(self, method: Method, protocols: int = 1) -> float:
        """Picks that share a point share its fits."""
        searches = [method.searches[family[0]] for family in method.families.values()]
        return sum(
            min(protocols * method.best, len(search.points)) * self.point_seconds(search, search.points[-1])
            + protocols * self.folds * FOLD_SECONDS
            for search in searches
        )

    def view_seconds(self, view: View) -> float:
        """For one fit."""
        columns = sum(map(len, named_columns(view, self.survey.cohort.feature_names)))
        rank = min(self.rows, columns) if view.ranking.startswith("pca") else 0
        return 2e-4 + self.rows * columns * (6e-9 + 3e-11 * rank) + 4e-8 * rank**2 + 1e-10 * rank**3

    def _splits_job(self) -> dict[str, Any]:
        return {
            # Drawn here too, so that a class that is too small is refused before any job starts.
            "covers": describe_splits(draw_splits(self.design, self.survey.cohort)),
            "settings": {"design": asdict(self.design)},
            "inputs": {"features": [self.features]},
            "seconds": 0.2,
        }

    def _view_key(self, view: View) -> str:
        sites = self.survey.cohort.annotations.get(view.harmonise_by or "")
        harmonised = sites and (sites, list(self.survey.cohort.categories))
        return digest(self.basis, asdict(view), harmonised, source_digest(*RANKING_SOURCE))

    def _rank(self, search: Search) -> Holders:
        """Without a ranking there is nothing worth storing: each job scales the columns itself."""
        if search.view.ranking == "none":
            return {}
        spec = {
            "settings": {"view": asdict(search.view)},
            "inputs": {"features": [self.features], "splits": [self.splits]},
            "memory_mb": self.memory_mb(4 * self.data_bytes),
        }
        wanted = Wanted(self.names, lambda _: (self.folds + 1) * self.view_seconds(search.view))
        depth = max(LEAST_DEPTH, search.k[-1] + BLOCK)
        return self.ledger.cover(
            "rank_features", self._view_key(search.view), wanted, lambda *_: spec, depth, search.k[-1]
        )

    def _search(self, search: Search, rankings: Holders) -> Holders:
        shared = asdict(search.shared())
        key = digest(self._view_key(search.view), shared, _library_versions(search), source_digest(*FITTING_SOURCE))

        def job(splits: list[str], points: list[Point]) -> dict[str, Any]:
            return {
                "settings": {"search": shared},
                "inputs": self.fit_inputs([rankings], splits),
                "memory_mb": self.fit_memory_mb(search),
                "fits": self.search_fits(search, splits, len(points)),
            }

        seconds = {k: self.point_seconds(search, (k,)) for k in search.k}
        return self.ledger.cover(
            "search_grid", key, Wanted(self.names, lambda point: seconds[point[0]], search.points), job
        )
