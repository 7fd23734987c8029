"""The scores of a search over C and gamma."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmkit.report.drawing import GREY, INK, new_figure, render, shown

_PANELS_ACROSS = 2
_MAX_WRITTEN_SIDE = 14


class Cell(NamedTuple):
    panel: str  # the kernel, with whatever else tells one grid from another
    C: float
    gamma: float | str | None
    score: float


def _numbers_first(gamma: float | str | None) -> tuple[str, float]:
    return (gamma, 0.0) if isinstance(gamma, str) else ("", gamma or 0.0)


def draw_heat_map(
    rows: Sequence[tuple[str, float, float | str | None, float]],
    metric: str,
    file_format: str = "png",
    *,
    lower_is_better: bool = False,
    across: str = "C",
) -> bytes:
    """A panel for each kernel. The best is outlined. Rows on one cell show their best."""
    cells = [Cell(*row) for row in rows]
    sign = -1 if lower_is_better else 1
    ranked = sorted(
        (cell for cell in cells if math.isfinite(cell.score)), key=lambda cell: round(-sign * cell.score, 12)
    )
    panels = list(dict.fromkeys(cell.panel for cell in cells))
    n_across, n_down = min(len(panels), _PANELS_ACROSS), -(-len(panels) // _PANELS_ACROSS)
    figure = new_figure(1.4 + 5.4 * n_across, 0.8 + 4 * n_down)
    # A few hopeless settings would otherwise leave all the good ones one colour.
    scores = [cell.score for cell in ranked] or [0.0]
    low, high = sorted([scores[0], scores[len(scores) * 3 // 4]])
    high = max(high, low + 1e-9 * max(abs(low), 1))
    for position, panel in enumerate(panels, 1):
        axes = figure.add_subplot(n_down, n_across, position)
        costs = sorted({cell.C for cell in cells if cell.panel == panel})
        gammas = sorted({cell.gamma for cell in cells if cell.panel == panel}, key=_numbers_first)
        grid = np.full((len(gammas), len(costs)), np.nan)
        for cell in reversed(ranked):
            if cell.panel == panel:
                grid[gammas.index(cell.gamma), costs.index(cell.C)] = cell.score
        colours = "viridis_r" if lower_is_better else "viridis"
        image = axes.imshow(grid, colours, origin="lower", aspect="auto", vmin=low, vmax=high)
        for (i, j), score in np.ndenumerate(grid) if max(grid.shape) <= _MAX_WRITTEN_SIDE else ():
            if math.isfinite(score):
                dark = sign * ((score - low) / (high - low) - 0.5) < 0.05
                size = min(9.0, 70 / len(costs))
                axes.text(j, i, f"{score:.4g}", ha="center", va="center", color="w" if dark else INK, fontsize=size)
        for cell in ranked[:1]:
            if cell.panel == panel:
                x, y = costs.index(cell.C), gammas.index(cell.gamma)
                axes.bar(x, 1, 1, y - 0.5, fill=False, edgecolor="#d62728", linewidth=2.5, clip_on=False, zorder=3)
        axes.set_xticks(range(len(costs)), [f"{C:.4g}" for C in costs], rotation=45 * (len(costs) > 7), fontsize=9)
        axes.set_yticks(
            range(len(gammas)), [f"{g:.3g}" if isinstance(g, float) else g or "" for g in gammas], fontsize=9
        )
        axes.set(xlabel=across, ylabel="" if gammas == [None] else "gamma")
        axes.set(xlim=(-0.5, len(costs) - 0.5), ylim=(-0.5, len(gammas) - 0.5))
        axes.set_title(shown(panel, 48), loc="left", color=INK)
    figure.colorbar(image, ax=figure.axes, label=metric, extend="max" if lower_is_better else "min", aspect=30)
    note = "Cross-validation on the training rows, not a test. The best is outlined."
    figure.supxlabel(note, x=0.01, ha="left", fontsize=8.5, color=GREY)
    return render(figure, file_format)
