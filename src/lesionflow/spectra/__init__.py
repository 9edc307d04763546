"""Steps that look at one spectrum at a time, and EMSC, whose reference comes from training rows."""

from typing import Any

DESPIKE_WINDOW = 7
PENALISED_BASELINES = ("arpls", "asls", "airpls")
BASELINE_DEGREE = 5
SMOOTH_DEGREE = 2
EMSC_DEGREE = 2


def emsc_of(steps: dict[str, Any]) -> dict[str, Any]:
    """The part of the steps that each fit does for itself."""
    own = ("emsc_degree", "normalise") if steps.get("normalise") == "emsc" else ()
    return {key: value for key, value in steps.items() if key in own}


def steps_title(steps: dict[str, Any]) -> str:
    """A few words, for a table's cell or a figure's axis."""
    words = ["baseline removed"] * ("baseline" in steps)
    words += [("smoothed", "first derivative", "second derivative")[steps.get("derivative", 0)]] * ("smooth" in steps)
    if kind := steps.get("normalise"):
        words.append(kind.upper() if kind in ("snv", "emsc") else f"normalised ({kind})")
    return ", ".join(words)
