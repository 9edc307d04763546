"""The whole nested procedure on one further split, of which only the held-out predictions are kept."""

from typing import Any, NamedTuple

from lesionflow.calibration import calibrate
from lesionflow.cohort import Cohort
from lesionflow.recipe import Method
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Split
from lesionflow.statistics.tested import Tested


class Refit(NamedTuple):
    tested: Tested
    fits: int
    capped: int


def refit(method: Method, cohort: Cohort, split: Split, operating_point: Any = "classifier") -> Refit:
    """The split's name is the number of its test set."""
    tuned, train, test = tune(method, cohort, split), split.train, split.test
    outcome = tuned.resampler.outcome(tuned.picks)
    calibration = calibrate(outcome.inner[train], cohort.labels[train], operating_point)
    tested = Tested.of(cohort, test, outcome.scores[test], outcome.calls[test], calibration, int(split.name))
    return Refit(tested, tuned.fits, tuned.capped)
