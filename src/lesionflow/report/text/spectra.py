"""The steps that each spectrum went through, in words."""

from typing import Any

from lesionflow.report.formatting import joined
from lesionflow.spectra import BASELINE_DEGREE, BASELINE_STIFFNESS, PENALISED_BASELINES, SMOOTH_DEGREE

BASELINES = {"arpls": "arPLS", "asls": "AsLS", "airpls": "airPLS", "modpoly": "ModPoly", "imodpoly": "IModPoly"}
NORMALISATIONS = {
    "snv": "mean 0 and standard deviation 1 (standard normal variate)",
    "vector": "unit length",
    "area": "unit area",
    "minmax": "the range 0 to 1",
}


def describe_steps(steps: dict[str, Any]) -> list[str]:
    done = []
    if "crop" in steps:
        done.append("cropped to between {:g} and {:g} cm⁻¹".format(*steps["crop"]))
    if "despike" in steps:
        done.append(f"cleared of narrow spikes above {steps['despike']:g} standard deviations of its noise")
    if "baseline" in steps:
        setting = f"degree {steps.get('baseline_degree', BASELINE_DEGREE)}"
        if steps["baseline"] in PENALISED_BASELINES:
            setting = f"smoothness penalty {steps.get('baseline_stiffness', BASELINE_STIFFNESS):,.12g}"
        done.append(f"baseline-corrected by {BASELINES[steps['baseline']]} ({setting})")
    if "smooth" in steps:
        action = ("smoothed", "differentiated once", "differentiated twice")[steps.get("derivative", 0)]
        degree = steps.get("smooth_degree", SMOOTH_DEGREE)
        done.append(f"{action} with a Savitzky-Golay filter ({steps['smooth']} points, degree {degree})")
    if "normalise" in steps:
        done.append(f"scaled to {NORMALISATIONS[steps['normalise']]}")
    return [f"Each spectrum, on its own, was {joined(done)}."] if done else []
