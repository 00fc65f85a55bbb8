"""The look that all plots share."""

import textwrap
from collections.abc import Callable

import matplotlib as mpl
from matplotlib.axes import Axes

MAIN = "#1f5f8b"
CONTRAST = "#c8553d"
MUTED = "#6b7280"
FIGURE_SIZE = (7.0, 4.2)


def draw_titled(ax: Axes | None, title: str, draw: Callable[[Axes], None]) -> Axes:
    """Run `draw` on `ax`, or on new axes. Labels stay text: `$` starts no formula."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=FIGURE_SIZE, layout="constrained")
    with mpl.rc_context({"text.parse_math": False}):
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e5e7eb", linewidth=0.8)
        ax.set_axisbelow(True)
        ax.set_title(textwrap.fill(title, 76), loc="left", fontsize=11, parse_math=False)
        draw(ax)
    return ax
