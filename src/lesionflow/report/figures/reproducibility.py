"""How well the features agree with their second measurement."""

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator

from lesionflow.report.figures.canvas import GUIDE, Drawing, add_legend, colour, panel
from lesionflow.report.results import Results


def icc(results: Results) -> Iterator[Drawing]:
    if not results.has("reproducibility"):
        return
    table, least = results.table("reproducibility").dropna(subset="icc"), results.min_icc
    figure, axes = panel("Intraclass correlation", "Features", height=2.4)
    entries: list[tuple[Artist, str]] = []
    for kept, fill, label in (False, "#b8b8b8", "Dropped"), (True, colour(0), "Kept"):
        low, high = (least, 1) if kept else (0, least)
        edges = np.linspace(low, high, max(round((high - low) / 0.025), 1) + 1)
        counts = np.histogram(table["icc"][table["kept"] == kept].clip(low, high), edges)[0]
        entries.append((axes.stairs(counts, edges, fill=True, color=fill), f"{label} ({counts.sum():,})"))
    axes.axvline(least, **GUIDE)
    axes.set_xlim(0, 1)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    add_legend(figure, entries)
    caption = (
        "Agreement of each feature with its second measurement, as the final models saw it. Below 0 is drawn at 0."
    )
    yield Drawing("reproducibility", figure, caption)
