"""Draw who was doing what, and when."""

from collections.abc import Mapping, Sequence
from typing import Any

from d2lloader.plotting.figures import new_figure, plain

Span = tuple[float, float, str]  # from, until, and what was being done

# Fill and hatching, so that the kinds can be told apart without colour.
STYLES = {
    "waiting": ("white", "////"),
    "computing": ("#1f4e79", ""),
    "fetching": ("#f5c98a", ""),
    "copying": ("#b8d8b0", "...."),
}


def draw_timeline(lanes: Mapping[str, Sequence[Span]], title: str, *, ax: Any = None) -> Any:
    """Draw a lane for each name, with a bar for each (from, until, kind) in seconds.

    The kinds are "waiting", "computing", "fetching" and "copying". Returns the axes.
    """
    from matplotlib.patches import Patch

    if ax is None:
        ax = new_figure(size=(8, 1.3 + 0.45 * len(lanes)))[0, 0]
    key = {}
    for y, spans in enumerate(lanes.values()):
        for kind in dict.fromkeys(kind for _, _, kind in spans):
            style = {"facecolor": STYLES[kind][0], "hatch": STYLES[kind][1], "edgecolor": "#888888"}
            bars = [(1000 * start, 1000 * (end - start)) for start, end, k in spans if k == kind]
            ax.broken_barh(bars, (y - 0.35, 0.7), linewidth=0.6, **style)
            key[kind] = Patch(label=kind, **style)
    ax.set(title=plain(title), xlabel="milliseconds", ylim=(len(lanes) - 0.5, -0.5))
    ax.set_yticks(range(len(lanes)), [plain(name) for name in lanes])
    ax.legend(handles=list(key.values()), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return ax
