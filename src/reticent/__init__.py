"""Reticent: release private statistics, plan their error, and audit what a column leaks.

The names in `__all__` are the public interface. Each is imported on first use, so that the
command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reticent import leakage, limits
    from reticent.core.errors import BudgetExceeded, ReticentError
    from reticent.leakage.auditing import audit
    from reticent.leakage.sanitizing import sanitize
    from reticent.ledger.ledger import Ledger
    from reticent.limits.planner import plan
    from reticent.publication.publishing import publish
    from reticent.releases.count import count
    from reticent.releases.density import density
    from reticent.releases.histogram import histogram
    from reticent.releases.mean import mean
    from reticent.releases.proportion import proportion
    from reticent.releases.quantiles import median, quantiles
    from reticent.releases.sum import sum
    from reticent.results.loading import load

__version__ = "0.1.0"

__all__ = [
    "BudgetExceeded",
    "Ledger",
    "ReticentError",
    "audit",
    "count",
    "density",
    "histogram",
    "leakage",
    "limits",
    "load",
    "mean",
    "median",
    "plan",
    "proportion",
    "publish",
    "quantiles",
    "sanitize",
    "sum",
]

_HOMES = {
    "BudgetExceeded": "core.errors",
    "Ledger": "ledger.ledger",
    "ReticentError": "core.errors",
    "audit": "leakage.auditing",
    "count": "releases.count",
    "density": "releases.density",
    "histogram": "releases.histogram",
    "load": "results.loading",
    "mean": "releases.mean",
    "median": "releases.quantiles",
    "plan": "limits.planner",
    "proportion": "releases.proportion",
    "publish": "publication.publishing",
    "quantiles": "releases.quantiles",
    "sanitize": "leakage.sanitizing",
    "sum": "releases.sum",
}

if not TYPE_CHECKING:  # hidden, or type checkers would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
            return globals()[name]
        if name in __all__:
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
