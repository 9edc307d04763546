"""What was done to the spectra, in words."""

from typing import Any

from lesionflow.errors import counted
from lesionflow.report.formatting import joined
from lesionflow.spectra import BASELINE_DEGREE, EMSC_DEGREE, PENALISED_BASELINES, SMOOTH_DEGREE

BASELINES = {"arpls": "arPLS", "asls": "AsLS", "airpls": "airPLS", "modpoly": "ModPoly", "imodpoly": "IModPoly"}
NORMALISATIONS = {
    "snv": "mean 0 and standard deviation 1 (standard normal variate)",
    "vector": "unit length",
    "area": "unit area",
    "minmax": "the range 0 to 1",
}


def describe_spectra(config: dict[str, Any], facts: dict[str, Any], cases: int) -> list[str]:
    """`facts` has the rules of reading, and the study's steps as they were run."""
    sentences = []
    if "axes" in facts:
        sentences.append(
            f"The spectra had {facts['axes']:,} different wavenumber axes and were interpolated linearly onto the "
            "commonest, within the range that all covered."
        )
    if "crop" in config:
        ranges = joined(f"between {low:g} and {high:g}" for low, high in config["crop"])
        sentences.append(f"Each spectrum was cropped to {ranges} cm⁻¹.")
    if "noise_limit" in facts:
        sentences.append(
            "Without regard to the diagnosis, spectra were checked for being empty, saturated (a flat top) or very "
            f"noisy (noise above {facts['noise_limit']:.2g} of the bands' standard deviation)."
        )
    if "despike" in facts:
        spared = ", except at wavenumbers where several patients had such a peak" * bool(facts["narrow_bands"])
        sentences.append(
            f"Spikes of up to three points and above {facts['despike']:g} standard deviations of a spectrum's noise "
            f"were interpolated over{spared} ({facts['spikes']:,} found)."
        )
    if facts.get("spectra", cases) > cases:
        sentences.append(
            f"Where a patient had more than {facts['average_above']} of a class, consecutive spectra were averaged in "
            f"{counted(facts['blocks'], 'block')}, so that {facts['spectra']:,} spectra became {cases:,} cases."
        )
    shared = {
        key: value for key, value in facts.get("steps", {}).items() if value != "emsc"
    }  # each method tells of that
    if done := describe_steps(shared):
        sentences.append(f"Each spectrum, on its own, was {done}.")
    return sentences


def describe_steps(steps: dict[str, Any]) -> str:
    """What follows "Each spectrum was". Blank if there are none."""
    done = []
    if "baseline" in steps:
        setting = f"degree {steps.get('baseline_degree', BASELINE_DEGREE)}"
        if steps["baseline"] in PENALISED_BASELINES:
            setting = f"smoothness penalty {steps['baseline_stiffness']:,.12g}"
        done.append(f"baseline-corrected by {BASELINES[steps['baseline']]} ({setting})")
    if "smooth" in steps:
        action = ("smoothed", "differentiated once", "differentiated twice")[steps.get("derivative", 0)]
        degree, apart = steps.get("smooth_degree", SMOOTH_DEGREE), ", never across a gap" * ("gaps" in steps)
        done.append(f"{action} with a Savitzky-Golay filter ({steps['smooth']} points, degree {degree}{apart})")
    if steps.get("normalise") == "emsc":
        done.append(
            "corrected by extended multiplicative signal correction (the training spectra's mean as the reference, "
            f"and a polynomial of degree {steps.get('emsc_degree', EMSC_DEGREE)})"
        )
    elif steps.get("normalise") == "band":
        done.append("scaled to a height of 1 in the band from {:g} to {:g} cm⁻¹".format(*steps["band"]))
    elif "normalise" in steps:
        done.append(f"scaled to {NORMALISATIONS[steps['normalise']]}")
    return joined(done) if done else ""
