"""Density curves and histograms, as SVG paths in a square of side 100."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reticent.core.arrays import Floats
from reticent.publication.report.scales import Axis
from reticent.results.groups import Group
from reticent.results.summary import format_number

MOST_PANELS = 60
_MOST_OVERLAID = 6
_POINTS = 240
_SHOWN_MASS = 0.99


class Curve(NamedTuple):
    label: str
    flag: str
    line: str
    band: str = ""
    note: str = ""


@dataclass(frozen=True)
class Curves:
    panels: list[list[Curve]]
    """All on the same axes."""
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    caption: str


def _path(xs: Floats, ys: Floats, across: Axis, up: Axis) -> str:
    points = zip(map(across.at, xs.tolist()), map(up.at, ys.tolist()), strict=True)
    return " ".join(f"{x:g},{100 - y:.4g}" for x, y in points)


def _drawn(groups: Sequence[Group]) -> list[tuple[Group, Any]]:
    return [(group, group.result) for group in groups if group.result is not None][:MOST_PANELS]


def _left_out(groups: Sequence[Group]) -> str:
    available = sum(group.result is not None for group in groups)
    if available <= MOST_PANELS:
        return ""
    return f" The first {MOST_PANELS} of {available:,} groups are drawn."


def _point_masses(density: Any) -> str:
    """What a curve cannot show. With a step, the curve does hold them."""
    masses = {} if density.step is not None else density.point_masses
    listed = ", ".join(f"{share:.0%} at {format_number(value)}" for value, share in masses.items())
    return listed and f"not drawn: {listed}"


def density_curves(groups: Sequence[Group]) -> Curves | None:
    """A few groups share one panel; more get one each."""
    drawn = _drawn(groups)
    if not drawn:
        return None
    lower, upper = drawn[0][1].bounds
    steady = [result for group, result in drawn if not group.small] or [r for _, r in drawn]
    end = max(float(result.quantile(_SHOWN_MASS)) for result in steady)
    caption = "Density: the area under a curve, between two values, is the share of rows there."
    if lower < end < lower + 0.7 * (upper - lower):
        caption += f" The axis stops short of the upper bound, {format_number(upper)}."
        upper = end
    levels = np.linspace(0, _SHOWN_MASS, _POINTS // 4)  # more points where a curve is high
    xs = np.union1d(
        np.linspace(lower, upper, _POINTS), steady[0].quantile(levels).clip(lower, upper)
    )
    heights = [np.asarray(result.pdf(xs), dtype=np.float64) for _, result in drawn]
    across = Axis(lower, upper)
    up = Axis.around([float(ys.max()) for ys in heights], from_zero=True)
    curves = [
        Curve(group.label, group.flag, _path(xs, ys, across, up), note=_point_masses(result))
        for (group, result), ys in zip(drawn, heights, strict=True)
    ]
    panels = [curves] if len(curves) <= _MOST_OVERLAID else [[curve] for curve in curves]
    return Curves(panels, across.ticks(), up.ticks(4), caption + _left_out(groups))


def histogram_curves(groups: Sequence[Group]) -> Curves | None:
    """A panel for each group. The bins must have edges."""
    drawn = _drawn(groups)
    if not drawn:
        return None
    edges = drawn[0][1].edges - (drawn[0][1].step or 0) / 2
    widths = np.diff(edges)
    uneven = widths.max() > 1.5 * widths.min()
    per = widths if uneven else np.ones(len(widths))
    across = Axis(float(edges[0]), float(edges[-1]))
    up = Axis.around([float((result.upper / per).max()) for _, result in drawn], from_zero=True)
    xs = edges.repeat(2)[1:-1]

    def stairs(counts: Floats, order: int = 1) -> str:
        return _path(xs[::order], (counts / per).repeat(2)[::order], across, up)

    panels = [
        [Curve(g.label, g.flag, stairs(r.counts), f"{stairs(r.upper)} {stairs(r.lower, -1)}")]
        for g, r in drawn
    ]
    height = "Count per unit, since the bins differ in width" if uneven else "Count in each bin"
    caption = f"{height}. The darker band is the interval."
    return Curves(panels, across.ticks(), up.ticks(4), caption + _left_out(groups))
