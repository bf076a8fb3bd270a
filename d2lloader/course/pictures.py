"""The pictures that lessons share: four photographs, and a diagram of batches."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from d2lloader.arrays import to_numpy
from d2lloader.plotting.figures import new_figure, plain

GAP = 0.6  # between two batches, in samples
PHOTOS = {path.stem: path for path in sorted(Path(__file__).with_name("photos").glob("*.jpg"))}


def draw_batches(
    rows: Mapping[str, Iterable[Any]],
    title: str,
    *,
    marked: Mapping[str, Iterable[int]] | None = None,
    legend: str = "marked",
    ax: Any = None,
) -> None:
    """Draw a row for each named list of batches, with a numbered box for each sample.

    `marked` gives, for any row, the positions along it whose boxes are dark. `legend` says why.
    """
    from matplotlib.patches import Patch, Rectangle

    batches = {name: [to_numpy(b).ravel().tolist() for b in row] for name, row in rows.items()}
    width = max(sum(len(batch) + GAP for batch in row) for row in batches.values())
    if ax is None:
        ax = new_figure(size=(min(10, 2.4 + 0.4 * width), 1.1 + 0.45 * len(rows)))[0, 0]
    for y, (name, row) in enumerate(batches.items()):
        dark_positions = set((marked or {}).get(name, ()))
        samples = [(number, value) for number, batch in enumerate(row) for value in batch]
        for position, (number, value) in enumerate(samples):
            x, dark = position + number * GAP, position in dark_positions
            fill, ink = ("#8a3b00", "white") if dark else ("#d7e7f5", "black")
            ax.add_patch(Rectangle((x, y - 0.35), 1, 0.7, facecolor=fill, edgecolor="#333333"))
            ax.text(x + 0.5, y, f"{value:g}", color=ink, ha="center", va="center")
    ax.set(xlim=(-0.2, width), ylim=(len(rows) - 0.5, -0.5), xticks=[], title=plain(title))
    ax.set_xlabel("samples in the order delivered; a gap starts a new batch")
    ax.set_yticks(range(len(rows)), [plain(name) for name in rows])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if marked:
        key = Patch(facecolor="#8a3b00", label=plain(legend))
        ax.figure.legend(handles=[key], loc="outside lower right", frameon=False)
