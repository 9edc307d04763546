"""Compiling the study's classifiers for this processor, once, before the jobs that need them fan out."""

import gc
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.cache.job import Output
from lesionflow.classifiers import built_in, class_of, module_of
from lesionflow.classifiers.base import Swap
from lesionflow.files import digest
from lesionflow.native import store

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy

SLOW, SECONDS = "svm", {True: 7.0, False: 2.0}  # the SVM takes longer than all the others together
MEMORY_MB = 800


@dataclass(frozen=True)
class Spec:
    classifiers: list[str]


def plan(study: "PlannedStudy") -> dict[str, str]:
    """The pack that each classifier waits for, unless its code is ready."""
    used = {search.classifier for method in study.methods.values() for search in method.searches}
    waiting, packs = (
        sorted(name for name in used.intersection(built_in()) if not _marker(name).exists()),
        dict[str, str](),
    )
    for slow, seconds in SECONDS.items():  # a job each, so that they share the cores
        if names := [name for name in waiting if (name == SLOW) == slow]:
            key = digest([str(_marker(name)) for name in names])
            packs |= dict.fromkeys(
                names, study.planner.add("compile_solver", key, Spec(names), seconds=seconds, memory_mb=MEMORY_MB)
            )
    return packs


def run(spec: Spec, output: Output) -> None:
    gc.disable()  # the compiler makes millions of objects, and the job ends with it
    compile_classifiers(spec.classifiers)


def compile_classifiers(names: Iterable[str] = ()) -> None:
    """Run each, or else all, on four rows. A function ends its compiling with a known-answer check, or raises."""
    from lesionflow.search.tally import Tally

    rows, labels = np.arange(8, dtype=np.float32).reshape(4, 2), np.array([0, 0, 1, 1])
    for name in names or built_in():
        classifier = class_of(name)()
        setting = {axis.name: 1 if axis.kind == "count" else 1.0 for axis in classifier.axes}
        state = classifier.fit(rows, labels, setting).state
        classifier.score_swaps(state, Swap(rows, [(np.array([0]), rows[::-1, :1])]))
        scores = classifier.score(state, rows)[None]
        Tally().add(scores, classifier.call(scores), labels)
        with suppress(OSError):  # then the next run compiles again
            _marker(name).touch()


def _marker(name: str) -> Path:
    return store.ready_marker(module_of(name), "lesionflow.search.tally")
