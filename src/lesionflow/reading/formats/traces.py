"""What every instrument's file is read into."""

from typing import NamedTuple

from lesionflow.arrays import Array

WAVENUMBERS = "cm-1"


class Traces(NamedTuple):
    """Spectra that share an axis, in the file's order."""

    axis: Array
    values: Array  # (spectra, points)
    unit: str = ""  # of the axis, if the file says
    quantity: str = ""  # such as absorbance, if the file says


def quantity_of(label: str) -> str:
    """Only those that are each other's mirror image are told apart: makers' names for the rest vary too much."""
    known = {"abs": "absorbance", "trans": "transmittance", "refl": "reflectance"}
    return next((name for start, name in known.items() if label.lower().startswith(start)), "")
