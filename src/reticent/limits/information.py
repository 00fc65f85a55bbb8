"""Van Trees' inequality under privacy, for laws that move mass between two sets of values.

Let theta be the mass of a set L, which takes it from a set R, with the rest of the mass fixed.
If M_x is the law of the output when one record is x and the others are random, the output's law
P has derivative n (M_L - M_R), so its Fisher information is n^2 sum (M_L - M_R)^2 / P. Privacy
caps that sum.
"""

import math

from reticent.limits.constraint import Constraint


def private_information(n: int, constraint: Constraint, rest: float = 0.0) -> float:
    """A cap on the Fisher information about theta, where `rest` is the mass of neither set.

    P is a mixture of the M_x, and the sum is convex in P. With M_L or M_R for P it is a chi-squared
    divergence: at most 4 sinh^2(epsilon/2), or e^(2 rho) - 1. With any other M_x it is at most
    four times that, by the triangle inequality, and under pure DP at most (e^epsilon - 1)^2.
    """
    if constraint.rho is not None:
        near = math.expm1(min(2 * constraint.rho, 100))
        far = 4 * near
    elif constraint.epsilon is not None and not constraint.delta:
        near = 4 * math.sinh(min(constraint.epsilon, 100) / 2) ** 2
        far = near * math.exp(min(constraint.epsilon, math.log(4)))
    else:
        return math.inf
    # Past the cut-offs above, the sample's own information is by far the smaller cap.
    return n**2 * (near + rest * (far - near))


def van_trees_risk(information: float, span: float) -> float:
    """The least squared risk for a parameter in an interval, by a cos^2 prior on it."""
    return 1 / (information + 4 * math.pi**2 / span / span)  # a power would overflow
