"""What every plot shares. Importing this module fails with a clear line when matplotlib is missing."""

import io
import os
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from svmkit.errors import SvmkitError, needs_extra
from svmkit.files import IMAGE_MARK
from svmkit.types import Array

with needs_extra("plot", "plotting"):
    from matplotlib import colormaps, font_manager, rc_context
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ft2font import FT2Font
    from matplotlib.text import Text

_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")
_BASE_FONT = "DejaVu Sans"
_LEGEND_ROWS = 26
INK, GREY = "#1f2933", "#616e7c"


def image_format(path: Path) -> str:
    """The format that a file's name asks for."""
    name = path.suffix.lower().removeprefix(".")
    if name not in _FORMATS:
        raise SvmkitError(f"cannot draw to {path}: end its name with .png, .svg, .pdf or .jpg")
    return name


def new_figure(width: float = 8.0, height: float = 5.6) -> Figure:
    """In inches. It belongs to no window, so it needs no screen and no closing."""
    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def new_axes(title: str, note: str = "", width: float = 8.0, height: float = 5.6) -> tuple[Figure, Axes]:
    """One chart under a title, with a note in small print below. Pass users' text through `shown` first."""
    figure = new_figure(width, height)
    axes = figure.add_subplot()
    axes.set_title(title, loc="left", color=INK, fontsize=11)
    axes.spines[:].set_color("#cbd2d9")
    axes.tick_params(colors=GREY, labelcolor=INK, labelsize=9)
    if note:
        figure.supxlabel(note, x=0.01, ha="left", fontsize=8.5, color=GREY)
    return figure, axes


def add_legend(axes: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    axes.legend(
        handles,
        [f" {label}" for label in labels],  # matplotlib hides a label that starts with an underscore
        loc="upper left",
        bbox_to_anchor=(1.0, 1.0),
        ncols=-(-len(labels) // _LEGEND_ROWS),
        frameon=False,
        fontsize=9,
        labelspacing=0.3,
        handletextpad=0.1,
        columnspacing=0.6,
    )


def render(figure: Figure, file_format: str = "png") -> bytes:
    """The same figure gives the same bytes."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            fallbacks = {_font_with(character) for character in text.get_text()} - {"", _BASE_FONT}
            text.set_fontfamily([_BASE_FONT, *sorted(fallbacks)])
    stream = io.BytesIO()
    marks: dict[str, dict[str, Any]] = {
        "png": {"metadata": {"Software": IMAGE_MARK}},
        "svg": {"metadata": {"Creator": IMAGE_MARK, "Date": None}},
        "pdf": {"metadata": {"Creator": IMAGE_MARK, "CreationDate": None}},
    }
    with rc_context({"svg.hashsalt": "svmkit"}):
        figure.savefig(stream, format=file_format, **marks.get(file_format, {"pil_kwargs": {"comment": IMAGE_MARK}}))
    return stream.getvalue()


def shown(text: str, width: int = 28) -> str:
    """Users' text for a plot: never mathematics, shortened in the middle, and escaped where no font has it."""
    cells = sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
    if cells > width:
        keep = max(width * len(text) // cells // 2 - 1, 1)
        text = f"{text[:keep]}\N{HORIZONTAL ELLIPSIS}{text[-keep:]}"
    return "".join(c if c.isprintable() and _font_with(c) else ascii(c)[1:-1] for c in text).replace("$", r"\$")


def class_colours(count: int) -> Array:
    """An RGB row for each class. Past twenty they repeat."""
    palette = np.asarray(colormaps["tab20"](np.arange(20)))[:, :3]
    dark = palette[::2][[0, 1, 2, 4, 3, 9, 5, 6, 8, 7]]  # red comes later, since it reads as "wrong"
    return np.resize(np.vstack([dark, np.asarray(colormaps["tab20b"](np.arange(0, 20, 2)))[:, :3]]), (count, 3))


@cache
def _font_with(character: str) -> str:
    """The name of a font that has this character, or nothing."""
    if character.isascii() or FT2Font(font_manager.findfont(_BASE_FONT)).get_char_index(ord(character)):
        return _BASE_FONT
    for font in _system_fonts():
        if font.get_char_index(ord(character)):
            font_manager.fontManager.addfont(os.fsdecode(font.fname))  # its list may be older than the font
            return font.family_name
    return ""


@cache
def _system_fonts() -> list[FT2Font]:
    """Outline fonts, the plainest first. Only text outside the base font's scripts needs this search."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        try:
            fonts.append(FT2Font(path))
        except (OSError, RuntimeError):  # a font that FreeType cannot read
            continue
    usable = [font for font in fonts if font.scalable and font.style_name in ("Regular", "Book", "Normal")]
    return sorted(usable, key=lambda font: ("Sans" not in font.family_name, -font.num_glyphs))
