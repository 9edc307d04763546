"""Compiling once, before the fan-out, so that no job has to."""

from contextlib import suppress

import numpy as np

from lesionflow.classifiers import CLASSIFIERS
from lesionflow.native import store
from lesionflow.recipe import Cell
from lesionflow.search.tally import Tally


def compile_everything() -> None:
    """Run every classifier on four rows. Each function ends its compiling with a known-answer check, or raises."""
    rows, labels = np.arange(8, dtype=np.float32).reshape(4, 2), np.array([0, 0, 1, 1])
    for kind in CLASSIFIERS.values():
        classifier = kind()
        scores = classifier.score(classifier.fit(rows, labels, Cell(2, 1.0, 1.0, 0.0)).arrays, rows)[None]
        Tally().add(scores, classifier.call(scores), labels)
    with suppress(OSError):  # then the next run compiles again
        store.ready_marker().touch()
