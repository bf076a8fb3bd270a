"""Draw training curves."""

from collections.abc import Mapping, Sequence
from typing import Any

from d2lloader.plotting.figures import LINE_STYLES, new_figure, plain


def draw_curves(
    x: Sequence[float], curves: Mapping[str, Sequence[float]], xlabel: str, ylabel: str, ax: Any
) -> Any:
    """Add named curves to `ax`, or to a new figure if it is None, and return the axes."""
    if ax is None:
        ax = new_figure(size=(5, 3))[0, 0]
        ax.set_title("Training")
        ax.locator_params(axis="x", integer=True, min_n_ticks=3)
    for name, y in curves.items():
        style = LINE_STYLES[len(ax.lines) % len(LINE_STYLES)]
        ax.plot(x, y, linestyle=style, marker="o" if len(x) <= 12 else "", ms=4, label=plain(name))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.grid(True, alpha=0.3)
    if len(ax.lines) > 1:
        ax.legend()
    return ax
