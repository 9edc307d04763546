"""What all figures share: their style, their legends and their files."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from lesionflow.report.blocks import Picture
from lesionflow.report.formatting import printable
from lesionflow.report.results import Results

NARROW, WIDE = 3.5, 7.2  # inches: one and two columns of a journal
LEGEND_LINE = 0.165
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's, no yellow
DASHES = ("-", (0, (4, 1.3)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)))
MARKERS = "os^Dv<>PX"
GREY = "#707070"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (2, 2)), "zorder": 1}
STYLE = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "text.hinting": "no_hinting",  # so that text is as wide in every file as it was when laid out
    "text.parse_math": False,  # a name may hold $
    "svg.fonttype": "none",  # text stays text, for editors and for scripts that the font lacks
    "svg.hashsalt": "lesionflow",
}


class Drawing(NamedTuple):
    name: str
    figure: Figure
    caption: str


Drawer = Callable[[Results], Iterator[Drawing]]


def new_figure(width: float = NARROW, height: float = 3.0) -> Figure:
    figure = Figure((width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def panel(x_label: str, y_label: str, width: float = NARROW, height: float = 3.0) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def line_style(place: int, marked: bool = False) -> dict[str, Any]:
    """Lines differ in more than colour, and the first lies on top."""
    style = {"color": colour(place), "linestyle": DASHES[place % len(DASHES)], "zorder": 3 - place / 1000}
    return style | {"marker": marker(place) if marked else ""}


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def marker(place: int) -> str:
    return MARKERS[place % len(MARKERS)]


def short(name: str, most: int = 24) -> str:
    """A user's name for something, cut in the middle since such names often differ only at an end."""
    name = printable(name).replace("\n", " ")
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    """Under the axes, where it covers no data."""
    widest = 0.55 + 0.068 * max(len(label) for _, label in entries)
    lines = math.ceil(len(entries) / max(int(figure.get_figwidth() / widest), 1))
    columns = math.ceil(len(entries) / lines)
    figure.set_figheight(figure.get_figheight() + 0.1 + LEGEND_LINE * lines)
    handles = [handle for handle, _ in entries]
    legend = figure.legend(handles, ["x"] * len(entries), loc="outside lower center", ncols=columns, columnspacing=1.2)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)  # afterwards, or one that starts with _ would be dropped


def pictures(results: Results, *drawers: Drawer) -> list[Picture]:
    with _styled():
        return [_picture(drawing, results) for drawer in drawers for drawing in drawer(results)]


@contextmanager
def _styled() -> Iterator[None]:
    """A user's matplotlibrc has no say."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _picture(drawing: Drawing, results: Results) -> Picture:
    name, figure, caption = drawing
    if results.simulated:
        figure.suptitle("Simulated data", x=0.99, ha="right", fontsize=7, color=GREY)
        caption += " Simulated data."
    ConstrainedLayoutEngine(w_pad=0.06, wspace=0.05).execute(figure)
    figure.set_layout_engine(None)  # or it would be laid out again for each file
    svg, png = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    figure.savefig(png, format="png", dpi=results.options["dpi"], pil_kwargs={"compress_level": 3})
    return Picture(name, caption, svg.getvalue(), png.getvalue(), figure.get_figwidth() > NARROW)
