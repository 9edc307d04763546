"""How far a pair step is from the processor's limit: its time beside that of its vector operations alone.

python benchmarks/inner_loop.py
"""

import re
import timeit
from functools import partial

import numpy as np
from numba import njit
from sklearn.metrics.pairwise import rbf_kernel

from lesionflow.arrays import Array
from lesionflow.native.processor import processor
from lesionflow.native.simd import LANES, aligned, load, store
from lesionflow.solver.problem import Problem, new_problem, set_rows
from lesionflow.solver.smo import LONG, smo

OPERATIONS = 14  # in a step, for each vector of rows; loads and stores are not counted
ROUNDS = 1_000_000


@njit
def arithmetic(x: Array) -> None:
    """Twelve operations a round, on registers, none waiting for another."""
    a, b, c, d, e, f = load(x, 0), load(x, 1), load(x, 2), load(x, 3), load(x, 4), load(x, 5)
    g, h, i, j, k, m, one = load(x, 6), load(x, 7), load(x, 8), load(x, 9), load(x, 10), load(x, 11), load(x, 12)
    for _ in range(ROUNDS):
        a, b, c, d, e, f = a * one, b * one, c * one, d * one, e * one, f * one
        g, h, i, j, k, m = g + one, h + one, i + one, j + one, k + one, m + one
    store(x, 2 * LANES, a + b + c + d + e + f + g + h + i + j + k + m)


@njit(_nrt=False, error_model="numpy")
def pair_steps(problem: Problem, signs: Array) -> int:
    set_rows(problem, signs)
    for i in range(problem.n):
        problem.beta[i], problem.residual[i], problem.diagonal[i] = 0, signs[i] / 1e5, 1
    steps = 0
    for _ in range(80):  # as in a fit, where runs this short take the usual steps
        steps += smo(problem, np.float32(0), LONG, True, np.float32(0))[0]
    return steps


def best_time(function: partial) -> float:
    return min(timeit.repeat(function, number=1, repeat=9))


def main() -> None:
    ones = aligned((3 * LANES,), np.float32)
    ones += 1
    operation = best_time(partial(arithmetic, ones)) / (12 * ROUNDS)
    print(f"{processor()}: {operation * 1e9:.3f} ns for an operation on {LANES} floats")
    print("| rows | ns a step | its operations alone | share of the limit |")
    for n in 64, 160, 400, 2512:
        random, problem = np.random.default_rng(0), new_problem(n, 0, np.float32)
        problem.kernel[:] = rbf_kernel(random.normal(size=(n, 4)), gamma=0.1)
        run = partial(pair_steps, problem, random.choice([-1.0, 1.0], n))
        step, least = best_time(run) / run(), OPERATIONS * n / LANES * operation
        print(f"| {n:,} | {step * 1e9:.0f} | {least * 1e9:.0f} | {least / step:.0%} |")
    code = pair_steps.inspect_asm(pair_steps.signatures[0])
    print({name: len(re.findall(rf"ps\s.*%{name}", code)) for name in ("zmm", "ymm")}, "instructions on wide registers")


if __name__ == "__main__":
    main()
