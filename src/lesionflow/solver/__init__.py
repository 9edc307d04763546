"""LIBSVM's C-SVC, solved for a whole grid at once. `grid.py` is the way in; docs/solver.md explains the method.

With beta = sign * alpha / C the dual problem is

    minimise  beta' K beta / 2 - sign' beta / C    where  sum(beta) = 0  and  low <= beta <= high.

The box does not depend on C, so one C's solution is a feasible start for the next.
"""
