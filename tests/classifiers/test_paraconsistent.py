import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from lesionflow.classifiers.paraconsistent import Paraconsistent, evidence, extract, node
from lesionflow.native.simd import largest, spread

TRAIN = np.array([(1, 8, 4, 2), (2, 9, 5, 3), (4, 12, 7, 7), (5, 2, 5, 6), (8, 3, 8, 9), (9, 6, 9, 10)], float)
LABELS = np.array([0, 0, 0, 1, 1, 1])
NO_SETTING = {}
degrees = st.lists(st.integers(0, 64).map(lambda i: i / 64), min_size=1, max_size=12)


@njit
def one_node(pair):
    return largest(node(spread(pair, pair[0]), spread(pair, pair[1])))


def extract_one(values):
    return extract(np.array(values, float)[:, None])[0]


@pytest.mark.parametrize(("pair", "expected"), [((0.8, 0.3), 0.745049), ((0.2, 0.6), 0.316228), ((0.9, 0.8), 0.5)])
def test_worked_nodes(pair, expected):
    assert one_node(np.array(pair)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("values", "expected"),
    [((0.6, 0.7, 0.8, 0.9), 0.726138721), ((0, 0, 0, 1), 0.25), ((0.2, 0.2, 0.8, 0.9, 0.9), 0.555590279)],
)
def test_worked_extractions(values, expected):
    assert extract_one(values) == pytest.approx(expected, abs=1e-9)


@given(degrees, st.randoms())
def test_order_is_irrelevant(values, random):
    assert extract_one(random.sample(values, len(values))) == extract_one(values)


@given(st.floats(0, 1), st.integers(1, 30))
def test_equal_inputs_return_that_value(value, count):
    assert extract_one([value] * count) == pytest.approx(value, abs=1e-12)


@given(degrees)
def test_mirrored_inputs_give_the_mirrored_result(values):
    assert extract_one([1 - value for value in values]) == pytest.approx(1 - extract_one(values), abs=1e-7)


def test_columns_do_not_affect_each_other():
    table = np.random.default_rng(0).random((20, 35))
    assert extract(table).tolist() == [extract_one(column) for column in table.T]


def test_worked_patterns_and_evidence():
    fitted = Paraconsistent().fit(TRAIN, LABELS, NO_SETTING).state
    expected = [(0.207289, 0.708452, 0.331662, 0.324760), (0.734835, 0.212132, 0.619211, 0.734835)]
    np.testing.assert_allclose(fitted["patterns"], expected, atol=1e-6)
    assert evidence(fitted, np.array([(3, 10, 8, 4), (100,) * 4])).tolist() == [[0.75, 0.25], [0.25, 0.75]]


def test_a_flat_column_is_skipped_and_a_tied_vote_is_shared():
    train = np.array([(7, 0, 0), (7, 1, 0), (7, 0, 1), (7, 1, 1)], float)
    fitted = Paraconsistent().fit(train, np.array([0, 0, 1, 1]), NO_SETTING).state
    assert evidence(fitted, np.array([(0, 0.3, 0.9)])).tolist() == [[0.25, 0.75]]


def test_per_class_bounds_scale_each_class_by_its_own_range():
    patterns = Paraconsistent("per_class").fit(TRAIN, LABELS, NO_SETTING).state["patterns"]
    assert patterns[0, 0] == pytest.approx(extract_one([0, 1 / 3, 1]))
