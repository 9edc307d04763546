import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lesionflow.classifiers.lasso import Lasso
from lesionflow.features.rankings import lasso as ranking
from lesionflow.solver import lasso as solver
from lesionflow.splitting.design import Design
from tests.studies import simulated_cohort, study_of


def standardised(cohort):
    return ((cohort.features - cohort.features.mean(axis=0)) / cohort.features.std(axis=0)).astype(np.float32)


def near_copies(rows=60, columns=150):
    cohort = simulated_cohort(rows, columns)
    cohort.features[:, 10:] = cohort.features[:, np.arange(10, columns) % 10] + 0.02 * cohort.features[:, 10:]
    return standardised(cohort), cohort.labels


def breach(train, labels, solution, C, free=0):
    """Of the lasso's optimality conditions."""
    residuals = expit(solution[0] + train @ solution[1:]) - labels
    slopes, weights, penalty = residuals @ train, solution[1:], (np.arange(train.shape[1]) >= free) / C
    each = np.where(weights, np.abs(slopes + penalty * np.sign(weights)), np.abs(slopes) - penalty)
    return max(abs(residuals.sum()), each.max())


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("l1_ratio", "class_weight"), [(1, "none"), (0.4, "balanced"), (0, "none")])
def test_it_is_scikit_learns_model(classes, l1_ratio, class_weight):
    cohort = simulated_cohort(90, 12, classes=classes)
    rows = np.flatnonzero((cohort.labels > 0) | (np.arange(90) < 50))
    train, labels, Cs, lasso = standardised(cohort)[rows], cohort.labels[rows], [0.15, 0.5, 3], Lasso(class_weight)
    grid = lasso.score_grid(train, labels, train, [(12, l1_ratio)], Cs)
    assert not grid.capped.any()
    for C, scores in zip(Cs, grid.scores[0], strict=True):
        weighting = {"class_weight": None if class_weight == "none" else class_weight}
        oracle = LogisticRegression(
            C=C, l1_ratio=l1_ratio, solver="saga", tol=1e-10, max_iter=10**5, random_state=0, **weighting
        )
        oracle.fit(train.astype(float), labels)
        state = lasso.fit(train, labels, {"C": C, "l1_ratio": l1_ratio}).state
        assert state["weights"] == pytest.approx(oracle.coef_, abs=1e-4)
        assert np.array_equal(state["weights"] == 0, oracle.coef_ == 0)
        assert expit(scores) == pytest.approx(oracle.predict_proba(train)[:, classes == 2 :], abs=1e-4)


def test_it_is_optimal_on_wide_near_copies_whatever_room_it_starts_with(monkeypatch):
    (train, labels), Cs = near_copies(), 2.0 ** np.arange(-6, 13)
    solutions, capped = solver.solve_lasso(train, labels, np.ones(60), Cs)
    assert not capped.any()
    assert max(breach(train, labels, solution[0], C) for solution, C in zip(solutions, Cs, strict=True)) < 1e-5
    assert not solutions[0, 0, 1:].any()
    assert np.array_equal(solver.solve_lasso(train, labels, np.ones(60), Cs[:9])[0], solutions[:9])
    monkeypatch.setattr(solver, "FIRST_ROOM", 2)
    assert np.array_equal(solver.solve_lasso(train, labels, np.ones(60), Cs)[0], solutions)


def test_of_exact_copies_the_first_is_taken():
    train, labels = near_copies(columns=10)
    alone, twice = (
        solver.solve_lasso(rows, labels, np.ones(60), [0.1, 1, 9])[0] for rows in (train, np.tile(train, 2))
    )
    assert not twice[..., 11:].any()
    assert twice[..., :11] == pytest.approx(alone)


def test_features_that_are_always_kept_are_not_penalised():
    cohort = simulated_cohort(80, 10)
    study = study_of(cohort, Design(repeats=1, inner_folds=3), {"preset": "lasso", "always": ["f4", "f7"], "C": 1e-4})
    split, run = study.outer[0], study.runs[0]
    for scores, (train, test) in (
        (run.outcome(split).scores, (split.train, split.test)),
        (run.outcome(split).inner, split.inner[0]),
    ):
        oracle = LogisticRegression(C=np.inf, tol=1e-10).fit(cohort.features[train][:, [4, 7]], cohort.labels[train])
        assert scores[test, 0] == pytest.approx(oracle.decision_function(cohort.features[test][:, [4, 7]]), abs=2e-3)
    assert run.outcome(split).features.tolist() == [4, 7]


def test_unpenalised_columns_may_part_the_classes_or_add_up_to_the_intercept():
    train, labels = near_copies()
    train[:, 0], train[:, 1:4] = 2 * labels - 1, np.eye(3)[np.arange(60) % 3]
    solutions, capped = solver.solve_lasso(train, labels, np.ones(60), [0.1, 4], free=4)
    assert not capped.any()
    assert 5 < np.abs(solutions).max() < 20


def test_the_ranking_is_the_order_of_entry():
    cohort = simulated_cohort(80, 10)
    train, labels, order = standardised(cohort).astype(float), cohort.labels, []
    oracle = LogisticRegression(l1_ratio=1, solver="saga", tol=1e-8, max_iter=10**4, warm_start=True, random_state=0)
    for C in ranking.PATH / np.abs((labels - labels.mean()) @ train).max():
        sizes = np.abs(oracle.set_params(C=C).fit(train, labels).coef_[0])
        order += [column for column in np.argsort(-sizes) if sizes[column] and column not in order]
    assert len(order) > 5
    assert ranking.rank(train, labels, 50).order.tolist() == order
    assert ranking.rank(train, labels, 3).order.tolist() == order[:3]
