"""A budget in plain terms."""

from reticent.core import conversions
from reticent.core.arguments import check_probability
from reticent.core.budget import Neighbours, check_budget, check_neighbours
from reticent.results.plan_budget import ExplainedBudget


def explain_budget(
    *,
    epsilon: float | None = None,
    rho: float | None = None,
    delta: float = 1e-6,
    neighbours: Neighbours = "add-remove",
) -> ExplainedBudget:
    """The best attacker's success against a release, and its budget in the other currencies.

    `delta` is no part of the budget: it says at which delta to state the conversions.
    """
    budget, delta = check_budget(epsilon, rho), check_probability("delta", delta)
    amount, pure = float(budget.amount), budget.currency == "epsilon"
    return ExplainedBudget(
        epsilon=amount if pure else None,
        rho=None if pure else amount,
        neighbours=check_neighbours(neighbours),
        attacker_success=conversions.attacker_success(epsilon=epsilon, rho=rho),
        as_rho=conversions.rho_from_epsilon(amount) if pure else amount,
        delta=delta,
        as_epsilon=amount if pure else conversions.epsilon_from_rho(amount, delta=delta),
        rho_allowed=conversions.rho_within(amount, delta=delta) if pure else amount,
    )
