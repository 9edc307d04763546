"""Wrong machine code is an error by every route, and the answers that it is held to are right."""

import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from lesionflow.errors import InputError
from lesionflow.native import store
from lesionflow.native.jit import entry
from lesionflow.native.known_answers import sample
from lesionflow.solver import grid
from lesionflow.solver.grid import KNOWN_COEF0, KNOWN_SCORES
from lesionflow.solver.logistic import KNOWN_WEIGHTS, known_problems
from tests.pipeline.runner import run_here
from tests.project import CHECKOUT

REFUSAL = "got a wrong answer to a test calculation"
# As LLVM did on Arm: the right number of lanes is listed, but the wrong ones.
WRONG_LANES = "simd.has_compress = lambda *_: True; simd._append_compressed = lambda b, p, w, s: b.store(s, p, align=4)"
WRONG_SUMS = "simd._across = lambda builder, emit, value: value"
WRONG_SIGN = "import llvmlite.ir as ir; ir.IRBuilder.fsub = ir.IRBuilder.fadd"


@pytest.fixture
def miscompiling(tmp_path):
    """Runs a program on a processor for which nothing is stored yet, and returns its errors."""

    def run(fault, program):
        code = f"from lesionflow.native import simd; {fault}\n{program}"
        places = dict.fromkeys(("XDG_CACHE_HOME", "HOME", "TMPDIR"), tmp_path / "store")
        (tmp_path / "store").mkdir()
        done = subprocess.run([sys.executable, "-c", code], env=os.environ | places, capture_output=True, text=True)
        assert done.returncode == 1
        assert [path for path in (tmp_path / "store").rglob("*.*") if path.suffix != ".lock"] == []
        assert not list((tmp_path / "store").rglob(f"{store.READY}*"))
        return done.stderr

    return run


def test_the_known_scores_are_scikit_learns():
    rows, positive = sample(124)
    for (kernel, gamma), by_C in KNOWN_SCORES.items():
        for C, known in by_C.items():
            oracle = SVC(kernel=kernel, gamma=gamma, coef0=KNOWN_COEF0, C=C, tol=1e-7).fit(rows[4:], positive[4:])
            np.testing.assert_allclose(known, oracle.decision_function(rows[:4]), atol=1e-3)


def test_the_solvers_check_notices_a_small_error(monkeypatch):
    assert grid._scores_are_right()
    monkeypatch.setitem(KNOWN_SCORES["linear", 1], 4096, np.add(KNOWN_SCORES["linear", 1][4096], [0, 0, 0.03, 0]))
    assert not grid._scores_are_right()


def test_the_known_weights_are_scikit_learns():
    for problem, known in zip(known_problems(), KNOWN_WEIGHTS, strict=True):
        oracle = LogisticRegression(C=2, tol=1e-12, solver="newton-cg").fit(*problem)
        np.testing.assert_allclose(known, oracle.coef_, atol=1e-5)


def test_wrong_code_is_refused_at_every_call(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "folder", lambda: tmp_path)

    @entry(lambda: double(4) == 8)
    def double(x):
        return 3 * x

    for _ in range(2):
        with pytest.raises(InputError, match=REFUSAL):
            double(1)


def test_a_wrong_solver_is_never_ready(miscompiling):
    errors = miscompiling(
        WRONG_LANES, "from lesionflow.stages.compile_solver import compile_classifiers; compile_classifiers()"
    )
    assert REFUSAL in errors
    assert "_list_lanes is wrong" in errors


def test_a_job_that_compiles_for_its_own_node_stops(project, miscompiling):
    plan = run_here(project.set(methods=["logistic"]), stop_after=2)
    job = [*plan.jobs.values()][2]
    assert job.stage == "search_grid"
    program = f"from tests.pipeline.runner import *; from lesionflow.cache.job import Job; run_job(Job(**{vars(job)}))"
    errors = miscompiling(f"{WRONG_SUMS}; import sys; sys.path.append({str(CHECKOUT)!r})", program)
    assert REFUSAL in errors
    assert "Traceback" not in errors
    assert not os.path.exists(job.output)


def test_the_estimator_stops(miscompiling):
    program = "import lesionflow, numpy; lesionflow.TunedClassifier('paraconsistent').fit(numpy.eye(8), [0, 1] * 4)"
    assert REFUSAL in miscompiling(WRONG_SIGN, program)


def test_predict_stops(project, miscompiling):
    run_here(project)
    arguments = ["predict", str(project.results / "models/pca_svm.json"), "data.csv", "-o", "scored.csv"]
    errors = miscompiling(WRONG_SIGN, f"from lesionflow.commands.main import main; main({arguments})")
    assert REFUSAL in errors
    assert "Traceback" not in errors
    assert not os.path.exists("scored.csv")
