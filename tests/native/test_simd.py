import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

from lesionflow.native import simd
from lesionflow.native.rows import subtract_rows, subtract_symmetric
from lesionflow.native.simd import LANES, exp2, if_less, largest, load, maximum, smallest, sqrt, store, total


@njit
def lanewise(x, y, out):
    a, b = load(x, 0), load(y, 0)
    store(out, (0, 0), (a + 2 * b - 1) / b)
    store(out, (1, 0), if_less(a, b, sqrt(b), maximum(a, 1.5)))
    return largest(a), smallest(a), total(a)


@njit
def powers(x):
    for t in range(0, len(x), LANES):
        store(x, t, exp2(load(x, t)))


@njit
def logarithms(x):
    for t in range(0, len(x), LANES):
        store(x, t, simd.log(load(x, t)))


@njit
def subtract(out, matrix, rows, weights):
    subtract_rows(out, matrix, rows, weights, len(rows), len(out))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_operations_match_numpy(dtype):
    x, y = np.random.default_rng(0).uniform(1, 2, (2, LANES)).astype(dtype)
    out = np.empty((2, LANES), dtype)
    assert lanewise(x, y, out) == pytest.approx((x.max(), x.min(), x.sum()), rel=1e-6)
    np.testing.assert_allclose(out, [(x + 2 * y - 1) / y, np.where(x < y, np.sqrt(y), np.maximum(x, 1.5))], rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exp2_is_exact_to_rounding_and_flushes(dtype):
    x = np.linspace(-39, 0, 100 * LANES).astype(dtype)
    expected = np.exp2(x.astype(float))
    x[:2], expected[:2] = (-np.inf, -1e30), 0
    powers(x)
    np.testing.assert_allclose(x, expected, rtol=3 * np.finfo(dtype).eps)
    assert x[-1] == 1


def test_log_is_exact_to_rounding():
    x = np.r_[1, 1 + np.geomspace(1e-15, 1e6, 100 * LANES - 1)]
    expected = np.log(x)
    logarithms(x)
    np.testing.assert_allclose(x, expected, rtol=3 * np.finfo(float).eps)


def test_subtract_rows_at_every_width_and_count():
    random = np.random.default_rng(0)
    for vectors in range(1, 14):
        for count in range(9):
            matrix, out = random.normal(size=(9, vectors * LANES)), random.normal(size=vectors * LANES)
            rows, weights = random.permutation(9)[:count], random.normal(size=9)
            expected = out - weights[rows] @ matrix[rows]
            subtract(out, matrix, rows, weights)
            np.testing.assert_allclose(out, expected, atol=1e-12)


@njit
def subtract_half(out, matrix, x, size):
    subtract_symmetric(out, matrix, x, size)


def test_subtract_symmetric_at_every_size():
    random = np.random.default_rng(0)
    for size in range(1, 70):
        matrix, (x, out) = random.normal(size=(size, simd.padded(size))), random.normal(size=(2, simd.padded(size)))
        matrix[:, :size] += matrix[:, :size].T
        x[size:] = 0
        expected = out[:size] - matrix @ x
        subtract_half(out, matrix, x, size)
        np.testing.assert_allclose(out[:size], expected, atol=1e-12)


@njit
def pick_and_list(x, positions, listed):
    return simd.last_at_largest(load(x, 0), load(positions, 0)), simd.append_nonzero(listed, 1, load(x, 0), 100)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_finding_the_last_largest_and_listing_the_nonzero(dtype):
    random = np.random.default_rng(0)
    for _ in range(50):
        x, positions = random.integers(-2, 9, LANES).astype(dtype), random.permutation(90)[:LANES].astype(dtype)
        listed = np.zeros(1 + LANES, np.uint32)
        found, count = pick_and_list(x, positions, listed)
        assert found == (x.max(), positions[x == x.max()].max())
        assert listed[:count].tolist() == [0, *(100 + np.flatnonzero(x))]


def list_every_mask(x, listed, counts):
    for mask in range(len(x)):
        counts[mask] = simd.append_nonzero(listed[mask], 3, load(x, (mask, 0)), 32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("portable", [False, True])
def test_both_ways_of_listing_are_right_for_every_mask(dtype, portable, monkeypatch):
    if portable:
        monkeypatch.setattr(simd, "has_compress", lambda *_: False)
    wanted = (np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1).astype(bool)
    listed, counts = np.zeros((len(wanted), 3 + LANES + 1), np.uint32), np.zeros(len(wanted), int)
    njit(list_every_mask)(np.where(wanted, -0.5, 0).astype(dtype), listed, counts)
    assert np.array_equal(counts, 3 + wanted.sum(axis=1))
    assert np.array_equal(listed[:, 3:-1][np.arange(LANES) < counts[:, None] - 3], 32 + np.nonzero(wanted)[1])
    assert not listed[:, [0, 1, 2, -1]].any()


def test_compress_is_never_used_on_arm():
    assert not simd.has_compress("aarch64-unknown-linux-gnu", "neoverse-v2", "+sve,+sve2")


COMPILE_ONLY = """
from numba import njit
from lesionflow.native.simd import append_nonzero, load
function = njit("(uint32[::1], float32[::1])")(lambda listed, x: append_nonzero(listed, 0, load(x, 0), 0))
print("vector.compress" in function.inspect_llvm(function.signatures[0]))
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the targets are x86's")
@pytest.mark.parametrize(
    ("cpu", "features", "used"),
    [
        ("skylake-avx512", "", True),
        ("haswell", "+avx512f", True),
        ("haswell", "", False),
        ("skylake-avx512", "-avx512f", False),
    ],
)
def test_compress_follows_the_target_and_not_the_host(cpu, features, used):
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    printed = subprocess.check_output([sys.executable, "-c", COMPILE_ONLY], env=os.environ | target, text=True)
    assert printed == f"{used}\n"


def test_aligned_starts_on_a_cache_line():
    assert all(simd.aligned((3, size), np.float32).ctypes.data % 64 == 0 for size in range(1, 20))
