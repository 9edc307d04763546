"""Compiling once, before the fan-out, so that no job has to."""

from contextlib import suppress

import numpy as np

from lesionflow.classifiers import built_in, class_of
from lesionflow.native import store
from lesionflow.search.tally import Tally


def compile_everything() -> None:
    """Run every classifier on four rows. Each function ends its compiling with a known-answer check, or raises."""
    rows, labels = np.arange(8, dtype=np.float32).reshape(4, 2), np.array([0, 0, 1, 1])
    for name in built_in():
        classifier = class_of(name)()
        setting = {axis.name: 1 if axis.kind == "count" else 1.0 for axis in classifier.axes}
        scores = classifier.score(classifier.fit(rows, labels, setting).state, rows)[None]
        Tally().add(scores, classifier.call(scores), labels)
    with suppress(OSError):  # then the next run compiles again
        store.ready_marker().touch()
