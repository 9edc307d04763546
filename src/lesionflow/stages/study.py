"""What the stages know of a study while they plan it."""

from collections.abc import Container
from dataclasses import asdict, dataclass
from functools import cached_property

from lesionflow.cache.planner import Planner
from lesionflow.classifiers import classifier_of
from lesionflow.cohort import Cohort
from lesionflow.config.study import StudyConfig
from lesionflow.features.transform import named_columns
from lesionflow.files import digest
from lesionflow.recipe import Method, Point, Search, View
from lesionflow.stages import compile_solver, load_features, make_splits, search_grid
from lesionflow.stages.read_data import DataRead

PYTHON_MB = 400  # with the libraries that a job imports, and the scaled folds that it keeps
SNAKEMAKE_MB = 300  # on a cluster, two of its own processes run beside each job
FOLD_SECONDS = 3e-4  # Python's share of any fit
RANKING_SECONDS = {"anova": 2e-9, "mrmr": 7e-9, "pls": 3e-8}  # for each value


@dataclass
class PlannedStudy:
    config: StudyConfig
    data: DataRead
    methods: dict[str, Method]
    planner: Planner

    def __post_init__(self) -> None:
        self.design = self.config.design()
        self.operating_point = self.config.evaluation.model_dump()["operating_point"]
        self.data_bytes = 8 * len(self.cohort.ids) * len(self.cohort.feature_names)
        self.score_bytes = 8 * len(self.cohort.ids) * max(len(self.cohort.classes) - 1, 1)  # a score for each case
        features_key, self.features = load_features.plan(self)
        splits_key, self.splits, self.sizes = make_splits.plan(self)
        self.split_names = list(self.sizes)
        self.rows = round(sum(size.train_rows for size in self.sizes.values()) / len(self.sizes))
        self.folds = max(size.inner_folds for size in self.sizes.values())
        self.fits_key = digest(
            features_key, splits_key, asdict(self.design.without_counts())
        )  # what every fit rests on

    @property
    def cohort(self) -> Cohort:
        """Without its feature values."""
        return self.data.cohort

    @cached_property
    def _compiling(self) -> dict[str, str]:
        return compile_solver.plan(self)

    def compiled(self, *searches: Search) -> list[str]:
        """The packs that their jobs wait for."""
        return sorted({self._compiling[s.classifier] for s in searches if s.classifier in self._compiling})

    def search_key(self, search: Search) -> str:
        """For the stages after the search, whose jobs should not import it."""
        return search_grid.key_of(self, search)

    def memory_mb(self, working_bytes: float) -> int:
        return PYTHON_MB + SNAKEMAKE_MB + round((5 * self.data_bytes + working_bytes) / 2**20)

    def fit_memory_mb(self, *searches: Search) -> int:
        rows = len(self.cohort.ids)
        return self.memory_mb(max(classifier_of(search).memory(rows, search.k[-1]) for search in searches))

    def search_fits(self, search: Search, splits: list[str], points: int) -> int:
        return points * search.fits_per_point * sum(self.sizes[split].inner_folds for split in splits)

    def point_seconds(self, search: Search, point: Point) -> float:
        """On all the inner folds of one split."""
        shared = FOLD_SECONDS + (self.view_seconds(search.view) if search.view.ranking == "none" else 0)
        return self.folds * (self._fit_seconds(search, point[0]) + shared * search.fits_per_point / search.size)

    def resample_seconds(self, method: Method, protocols: int = 1, kept: Container[int] = ()) -> float:
        """`kept` are the searches whose inner scores are at hand. Picks that share a point share those fits."""
        seconds = 0.0
        for family in method.families.values():
            for index in family:
                search, picks = method.searches[index], protocols * method.best / len(family)
                k, classes = search.k[-1], len(self.cohort.classes)
                outer = classifier_of(search).refit_seconds(self.rows, classes, k, self._sources(search, k))
                inner = 0 if index in kept else self.folds * min(picks, len(search.points))
                seconds += min(picks, search.size) * (outer + FOLD_SECONDS)
                seconds += inner * (self._fit_seconds(search, k) + FOLD_SECONDS)
                if search.view.ranking == "none":
                    seconds += (1 + self.folds * bool(inner)) * self.view_seconds(search.view)
        return seconds

    def view_seconds(self, view: View) -> float:
        """For one fit."""
        columns = self._columns(view)
        rank = min(self.rows, columns) if view.ranking.startswith("pca") else 0
        passes = 6e-9 + 6e-9 * (view.scaling == "robust") + RANKING_SECONDS.get(view.ranking, 0)
        return 1e-4 + self.rows * columns * (passes + 3e-11 * rank) + 3e-8 * rank**2 + 1e-10 * rank**3

    def nested_seconds(self, method: Method) -> float:
        """To rank, search and refit on one split, with nothing cached."""
        searches = [method.searches[index] for index in method.tuned]
        seconds = sum(self._fit_seconds(s, k) * len(s.points) / len(s.k) for s in searches for k in s.k)
        seconds += FOLD_SECONDS * len(searches)
        seconds += sum(map(self.view_seconds, {search.view for search in method.searches}))
        return self.folds * seconds + self.resample_seconds(method, kept=method.tuned)

    def _columns(self, view: View) -> int:
        return sum(map(len, named_columns(view, self.cohort.feature_names)))

    def _fit_seconds(self, search: Search, k: int) -> float:
        """One point on one inner fold."""
        rows, classes = self.rows - self.rows // self.folds, len(self.cohort.classes)
        return classifier_of(search).seconds(rows, classes, k, search.fits_per_point, self._sources(search, k))

    def _sources(self, search: Search, k: int) -> int:
        """How many features its k columns are made from."""
        return max(self._columns(search.view) if search.view.components else k, 1)
