"""The one path from a public function to a result: check, charge, measure."""

from typing import TYPE_CHECKING

from reticent.core.budget import check_budget, check_neighbours
from reticent.noise.source import Randomness
from reticent.releases.statistic import Released, Run, Statistic
from reticent.results.release import Guarantee
from reticent.tables.arrays import as_column

if TYPE_CHECKING:
    from reticent.ledger.ledger import Ledger


def release(
    statistic: Statistic[Released],
    x: object,
    *,
    epsilon: float | None,
    rho: float | None,
    neighbours: str,
    ledger: "Ledger | None",
    seed: int | None,
) -> Released:
    """Release `statistic` of the column `x`."""
    budget, relation = check_budget(epsilon, rho), check_neighbours(neighbours)
    randomness = Randomness(seed)
    guarantee = Guarantee(
        epsilon=float(budget.amount) if rho is None else None,
        rho=None if rho is None else float(budget.amount),
        neighbours=relation,
        seeded=randomness.seeded,
    )
    column = as_column(x, statistic.reading(relation))
    if ledger is not None:
        raise NotImplementedError
    return statistic.measure(column, Run(budget, relation, randomness, guarantee))
