import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import linear_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from lesionflow.solver.grid import kernel_matrix, solve_grid

CS = 2.0 ** np.arange(-5, 11)


def rbf(a, b, gamma):
    return np.exp(-gamma * ((a[:, None] - b) ** 2).sum(axis=2))


def assert_optimal(kernel, positive, weights, Cs, duals):
    """Feasibility, LIBSVM's stopping rule and the intercept, all recomputed in float64."""
    sign = np.where(positive, 1.0, -1.0)
    for C, (*signed, intercept) in zip(Cs, duals, strict=True):
        alpha, bound = np.array(signed) * sign, C * weights
        assert (alpha >= 0).all()
        assert (alpha <= bound * (1 + 1e-6)).all()
        assert abs(alpha @ sign) <= 2e-5 * alpha.sum()
        residual = sign - kernel @ signed
        highest, lowest = extremes(residual, positive, alpha < bound * (1 - 1e-6), alpha > 0)
        assert highest - lowest < 1e-3
        # An alpha that rounding left just off a bound is no free support vector, and does not pin the intercept.
        residue = 1e-4 * alpha.max()
        highest, lowest = extremes(residual, positive, alpha < bound - residue, alpha > residue)
        assert min(highest, lowest) - 1e-3 <= intercept <= max(highest, lowest) + 1e-3


def extremes(residual, positive, below, above):
    can_rise, can_fall = np.where(positive, below, above), np.where(positive, above, below)
    return residual[can_rise].max(initial=-np.inf), residual[can_fall].min(initial=np.inf)


@st.composite
def awkward_problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = draw(st.integers(2, 90)), draw(st.integers(1, 6))
    train = random.normal(size=(rows, columns)).astype(np.float32).astype(float)
    positive = train[:, 0] * draw(st.sampled_from([0, 1, 20])) + random.normal(size=rows) > 0
    twist = draw(st.sampled_from(["none", "duplicates", "contradictions", "lone case", "all the same"]))
    if twist in ("duplicates", "contradictions"):
        half = rows // 2
        train[-half:], positive[-half:] = train[:half], positive[:half] ^ (twist == "contradictions")
    elif twist == "lone case":
        positive[:] = False
    elif twist == "all the same":
        train[:] = train[0]
    positive[0], positive[-1] = True, False
    return train, positive, np.where(positive, draw(st.sampled_from([1.0, 0.3, 17.0])), 1.0)


ladders = st.sets(st.integers(-20, 20), min_size=1, max_size=8).map(lambda powers: 2.0 ** np.array(sorted(powers)))


@given(awkward_problems(), ladders, st.integers(-24, 16))
def test_rbf_solutions_are_optimal(problem, Cs, power):
    train, positive, weights = problem
    found = solve_grid(train, positive, train, "rbf", [(train.shape[1], 2.0**power, 0)], Cs, weights, keep_duals=True)
    assert not found.capped.any()
    kernel = rbf(train, train, 2.0**power)
    assert_optimal(kernel, positive, weights, Cs, found.duals[0])
    np.testing.assert_allclose(found.scores[0], found.duals[0, :, :-1] @ kernel + found.duals[0, :, -1:], atol=3e-3)


@pytest.mark.parametrize("offset", [0, 30])
def test_many_rows_and_a_large_intercept_do_not_blur_the_gap(offset):
    """The ends of the gap are found with the row's number in their low bits."""
    random = np.random.default_rng(0)
    train = (random.normal(size=(1100, 3)) + offset).astype(np.float32).astype(float)
    positive, Cs = train[:, 0] + random.normal(size=1100) / 2 > offset + 1, CS[::3]
    for name, kernel in ("rbf", rbf(train, train, 0.02)), ("linear", train @ train.T):
        found = solve_grid(train, positive, train[:0], name, [(3, 0.02, 0)], Cs, keep_duals=True)
        assert not found.capped.any()
        assert_optimal(kernel, positive, 1, Cs, found.duals[0])


@pytest.mark.parametrize("seed", range(8))
def test_rounding_gathered_over_many_steps_does_not_hide_a_gap(seed):
    """The residual is carried from the smallest C, where it is large. Rows sorted by class round worst."""
    random = np.random.default_rng(seed)
    train = random.normal(size=(900, 3)).astype(np.float32).astype(float)
    positive, gammas = np.arange(900) < 300, 2.0 ** np.arange(-8, 5)
    found = solve_grid(train, positive, train[:0], "rbf", [(3, gamma, 0) for gamma in gammas], CS[:9], keep_duals=True)
    log_kernel = np.log(rbf(train, train, 1))
    for gamma, duals in zip(gammas, found.duals, strict=True):
        assert_optimal(np.exp(gamma * log_kernel), positive, 1, CS[:9], duals)


def test_weights_that_float32_rounds_survive_the_change_to_float64():
    Cs = 2.0 ** np.array([-5, 0, 1, 11, 14, 17])
    for seed in range(300):
        random = np.random.default_rng(seed)
        train = np.tile(random.normal(size=(18, 1)).astype(np.float32).astype(float), (2, 1))
        positive = np.tile(np.arange(18) % 2 == 0, 2)
        weights = np.where(positive, 0.3, 1)
        found = solve_grid(train, positive, train[:0], "rbf", [(1, 0.5, 0)], Cs, weights, keep_duals=True)
        assert_optimal(rbf(train, train, 0.5), positive, weights, Cs, found.duals[0])


@given(awkward_problems(), ladders)
def test_linear_solutions_are_optimal(problem, Cs):
    train, positive, weights = problem
    found = solve_grid(train, positive, train[:0], "linear", [(train.shape[1], 0, 0)], Cs, weights, keep_duals=True)
    assert not found.capped.any()
    assert_optimal(linear_kernel(train), positive, weights, Cs, found.duals[0])


@given(awkward_problems(), st.sampled_from([0.02, 1.0]), st.sampled_from([-1.0, 0.0, 1.0]))
def test_sigmoid_solutions_are_stationary(problem, gamma, coef0):
    train, positive, weights = problem
    found = solve_grid(train, positive, train[:0], "sigmoid", [(train.shape[1], gamma, coef0)], CS, weights, True)
    assert_optimal(np.tanh(gamma * train @ train.T + coef0), positive, weights, CS, found.duals[0])


@pytest.mark.parametrize("rows", [rows + offset for rows in range(16, 274, 16) for offset in (-1, 0, 1)])
def test_row_counts_around_each_multiple_of_the_vector_width(rows):
    random = np.random.default_rng(rows)
    train, test = random.normal(size=(2, rows, 3)).astype(np.float32).astype(float)
    positive = np.arange(rows) % 3 == 0
    found = solve_grid(train, positive, test, "rbf", [(3, 0.1, 0), (3, 2, 0)], CS, keep_duals=True)
    for gamma, scores, duals in zip((0.1, 2), found.scores, found.duals, strict=True):
        assert_optimal(rbf(train, train, gamma), positive, np.ones(rows), CS, duals)
        np.testing.assert_allclose(scores, duals[:, :-1] @ rbf(train, test, gamma) + duals[:, -1:], atol=3e-3)


def test_more_free_variables_than_newton_takes():
    random = np.random.default_rng(0)
    train, positive = random.normal(size=(2300, 4)).astype(np.float32).astype(float), random.random(2300) < 0.5
    found = solve_grid(train, positive, train[:0], "rbf", [(4, 30, 0)], [1, 100], keep_duals=True)
    assert_optimal(rbf(train, train, 30), positive, np.ones(2300), [1, 100], found.duals[0])


def test_calls_equal_libsvms_on_wisconsin():
    features, labels = load_breast_cancer(return_X_y=True)
    rows = PCA().fit_transform(scale(features))
    train, positive, test = rows[::3], labels[::3] == 1, rows[1::3]
    points = [(k, 2.0**power, 0) for k in (1, 4, 30) for power in range(-8, 5, 2)]
    ours = solve_grid(train, positive, test, "rbf", points, CS).scores
    theirs = np.array(
        [
            [SVC(C=C, gamma=g).fit(train[:, :k], positive).decision_function(test[:, :k]) for C in CS]
            for k, g, _ in points
        ]
    )
    clear = np.abs(theirs) > 0.01
    assert np.mean((ours > 0)[clear] == (theirs > 0)[clear]) >= 0.9999


def test_with_no_free_support_vector_the_intercept_is_the_middle_of_its_range():
    positive, Cs, checked = np.arange(25) < 12, CS[:6], 0
    for seed in range(1500):
        train = np.random.default_rng(seed).normal(size=(25, 2)).astype(np.float32).astype(float)
        duals = solve_grid(train, positive, train[:0], "rbf", [(2, 0.03, 0)], Cs, keep_duals=True).duals[0]
        for C, (*signed, intercept) in zip(Cs, duals, strict=True):
            share = np.abs(signed) / C
            if np.abs(share - share.round()).max() < 1e-5:
                residual = np.where(positive, 1, -1) - rbf(train, train, 0.03) @ signed
                middle = np.mean(extremes(residual, positive, share < 0.5, share > 0.5))
                assert intercept == pytest.approx(middle, abs=1e-4)
                checked += 1
    assert checked > 1000


def test_balanced_weights_leave_the_intercept_in_the_middle_in_float64_too():
    """So flat a kernel puts every alpha at C, and any intercept from about -1 to 1 is optimal."""
    for rows in range(60, 100):
        train, positive = np.random.default_rng(rows).normal(size=(rows, 2)), np.arange(rows) < 17
        weights = rows / 2 / np.where(positive, 17, rows - 17)
        found = solve_grid(train, positive, train[:0], "rbf", [(2, 2.0**-24, 0)], [1, 64, 4096], weights, True)
        assert np.abs(found.duals[0, :, -1]).max() < 0.05


def test_a_point_does_not_depend_on_the_others():
    random = np.random.default_rng(0)
    train, test, positive = random.normal(size=(70, 6)), random.normal(size=(9, 6)), random.random(70) < 0.4
    points, Cs = [(k, gamma, 0) for k in (1, 2, 6) for gamma in (0.01, 0.3, 9)], 4.0 ** np.arange(-2, 9)
    together = solve_grid(train, positive, test, "rbf", points, Cs).scores
    for point, scores in zip(points, together, strict=True):
        assert np.array_equal(solve_grid(train, positive, test, "rbf", [point], Cs).scores[0], scores)


def test_a_fit_that_reaches_the_cap_says_so():
    random = np.random.default_rng(0)
    train, positive = random.normal(size=(200, 2)), random.random(200) < 0.5
    found = solve_grid(train, positive, train, "rbf", [(2, 1, 0)], [1000], cap=2)
    assert found.capped.all()
    assert np.isfinite(found.scores).all()


def test_kernel_matrices():
    a, b = np.random.default_rng(0).normal(size=(2, 21, 5))
    np.testing.assert_allclose(kernel_matrix(a, b, "rbf", 0.3, 0), rbf(a, b, 0.3), atol=1e-14)
    np.testing.assert_allclose(kernel_matrix(a, b, "linear", 0, 0), a @ b.T, atol=1e-14)
    np.testing.assert_allclose(kernel_matrix(a, b, "sigmoid", 0.3, -1), np.tanh(0.3 * a @ b.T - 1), atol=1e-14)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positive": np.ones(4, bool)}, "both classes"),
        ({"points": [(3, 1, 0)]}, "within the columns"),
        ({"Cs": [2, 1]}, "ascend"),
        ({"test": np.full((1, 2), np.nan)}, "finite"),
    ],
)
def test_what_would_read_out_of_bounds_or_never_end_is_refused(change, message):
    arguments = {
        "train": np.eye(4, 2),
        "positive": np.arange(4) < 2,
        "test": np.eye(2),
        "points": [(2, 1, 0)],
        "Cs": [1],
    }
    with pytest.raises(ValueError, match=message):
        solve_grid(kernel="rbf", **arguments | change)
