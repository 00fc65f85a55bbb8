"""Private counts by bin or by category."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from reticent.core.arrays import Floats
from reticent.results.release import Measure, Release
from reticent.results.summary import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 40
_LONGEST_LABEL = 28


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Histogram(Release):
    """Counts, never negative, with a band that holds for all the bins together."""

    kind = "histogram"

    counts: Floats
    lower: Floats
    upper: Floats
    raw: Floats
    """The noisy counts as drawn. They are unbiased, so use them to add bins up."""
    edges: Floats | None = None
    """Bin k runs from edges[k] up to edges[k + 1]. Values beyond the ends are in the end bins."""
    categories: tuple[str, ...] | None = None
    step: float | None = None
    """If given, each edge is the first value of its bin, and the last is one step beyond."""

    @property
    def labels(self) -> tuple[str, ...]:
        """A name for each bin."""
        if self.edges is None:
            return self.categories or ()
        spans = list(pairwise(self.edges.tolist()))
        if self.step is not None:
            return tuple(
                f"{start:.15g}"
                + (f" to {stop - self.step:.15g}" if stop - start > 1.5 * self.step else "")
                for start, stop in spans
            )
        digits = next(
            (d for d in (6, 10, 15) if len({f"{e:.{d}g}" for e in self.edges}) > len(spans)), 17
        )
        names = [f"{edge:.15g}" if edge % 1 == 0 else f"{edge:.{digits}g}" for edge in self.edges]
        closers = ")" * (len(spans) - 1) + "]"
        return tuple(
            f"[{start}, {stop}{closer}"
            for (start, stop), closer in zip(pairwise(names), closers, strict=True)
        )

    def _measures(self) -> list[Measure]:
        figures = (self.counts.tolist(), self.lower.tolist(), self.upper.tolist())
        return [Measure(*row) for row in zip(self.labels, *figures, strict=True)]

    def _draw(self, ax: "Axes") -> None:
        from reticent.results.plotting import MAIN

        if self.edges is None and len(self.counts) <= _MOST_LABELS:
            self._draw_categories(ax)
            return
        edges, per = np.arange(len(self.counts) + 1.0), np.ones(len(self.counts))
        if self.edges is None:
            ax.set_xlabel("category, in the order declared")
        else:
            edges = self.edges - (self.step or 0) / 2
        widths = np.diff(edges)
        is_uneven = widths.max() > 1.5 * widths.min()
        if is_uneven:  # areas, not heights, must show the counts
            per = widths
        ax.set_ylabel("count per unit" if is_uneven else "count")
        ax.stairs(self.counts / per, edges, fill=True, color=MAIN, alpha=0.12)
        ax.stairs(
            self.upper / per,
            edges,
            baseline=self.lower / per,
            fill=True,
            color=MAIN,
            alpha=0.35,
            label=self._band_name(),
        )
        ax.stairs(self.counts / per, edges, color=MAIN, linewidth=1.4)
        ax.legend(frameon=False)

    def _draw_categories(self, ax: "Axes") -> None:
        from reticent.results.plotting import MAIN

        places = np.arange(len(self.counts))
        reach = [self.counts - self.lower, self.upper - self.counts]
        ax.barh(places, self.counts, xerr=reach, color=MAIN, alpha=0.6, capsize=3)
        names = [printable(name) for name in self.labels]
        short = [n if len(n) <= _LONGEST_LABEL else f"{n[: _LONGEST_LABEL - 3]}..." for n in names]
        ax.set_yticks(places, short, parse_math=False, fontsize=10 if len(names) <= 20 else 6)
        ax.invert_yaxis()
        ax.set_xlabel(f"count, with its {self._band_name()}")

    def _band_name(self) -> str:
        level = f"{100 * self.coverage.confidence:g}% " if self.coverage else ""
        return f"{level}simultaneous band (noise only)"
