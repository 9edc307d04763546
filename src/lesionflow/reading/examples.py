"""Cohorts that come with lesionflow, for `path: example:NAME`."""

from typing import Any

import numpy as np

from lesionflow.errors import InputError, suggestion
from lesionflow.images import simulated
from lesionflow.reading.sheet import Sheet, named, sheet_of_rows

Example = tuple[list[str], list[list[Any]]]  # column names and rows

CT_FAMILIES = {"shape": 14, "firstorder": 18, "glcm": 24, "glrlm": 16, "glszm": 16, "gldm": 14, "ngtdm": 5}
RADIOMICS = {  # a few of PyRadiomics' names in each family
    "shape": ("MeshVolume", "SurfaceArea", "Maximum3DDiameter", "MajorAxisLength", "MinorAxisLength"),
    "firstorder": ("Energy", "Entropy", "Kurtosis", "Maximum", "Mean", "Median", "Range", "Variance"),
    "glcm": ("Autocorrelation", "ClusterProminence", "Contrast", "DifferenceEntropy", "JointEntropy", "SumSquares"),
    "glrlm": ("GrayLevelVariance", "LongRunEmphasis", "RunEntropy", "RunLengthNonUniformity", "RunVariance"),
    "glszm": ("GrayLevelNonUniformity", "GrayLevelVariance", "LargeAreaEmphasis", "ZoneEntropy", "ZoneVariance"),
}
RAMAN_COUNTS = {"NO": 30, "BCC": 115, "SCC": 21, "AK": 57}
RAMAN_BANDS = (  # centre, half width, then the height in each class; the heights are made up
    (855, 14, (0.55, 0.38, 0.40, 0.48)),
    (938, 16, (0.60, 0.38, 0.42, 0.50)),
    (1004, 7, (0.45, 0.62, 0.66, 0.58)),
    (1085, 20, (0.25, 0.36, 0.33, 0.26)),
    (1248, 24, (0.70, 0.52, 0.54, 0.68)),
    (1303, 16, (0.42, 0.50, 0.46, 0.36)),
    (1340, 14, (0.25, 0.44, 0.46, 0.38)),
    (1448, 20, (1.00, 1.00, 1.00, 1.00)),
    (1658, 24, (0.85, 0.80, 0.78, 0.92)),
)


def wisconsin() -> Example:
    """Wolberg, Street and Mangasarian's breast cancer table, as scikit-learn ships it."""
    from sklearn.datasets import load_breast_cancer

    source = load_breast_cancer()
    rows = zip(source.data.tolist(), source.target_names[source.target].tolist(), strict=True)
    return [*source.feature_names.tolist(), "diagnosis"], [[*values, label] for values, label in rows]


def simulated_ct() -> Example:
    """77 tumours whose features are correlated within each family. Two of the families differ between the classes."""
    random = np.random.default_rng(0)
    high = random.permutation(77) < 38
    names, columns = [], []
    for family, count in CT_FAMILIES.items():
        shared = random.normal(size=77) + {"firstorder": 0.9, "glcm": 0.7}.get(family, 0) * high
        for number in range(1, count + 1):
            weight = random.uniform(0.2, 0.9)
            values = weight * shared + np.sqrt(1 - weight**2) * random.normal(size=77)
            names.append(f"simulated_{family}_{number:02}")
            columns.append(10 ** random.uniform(-1, 3) * np.exp(0.3 * values))
    rows = zip(high, np.column_stack(columns).round(6).tolist(), strict=True)
    return ["tumour", "grade", *names], [
        [f"simulated{number:02}", "high" if is_high else "low", *values]
        for number, (is_high, values) in enumerate(rows, 1)
    ]


def simulated_clinic() -> Example:
    """150 patients with clinical variables and radiomics, which both tell the diagnosis, and a column that leaks it."""
    random = np.random.default_rng(0)
    malignant = random.permutation(150) < 60
    columns = {
        "patient": np.array([f"simulated{number:03}" for number in range(1, 151)]),
        "diagnosis": np.where(malignant, "malignant", "benign"),
        "age": random.normal(60 + 6 * malignant, 9).round().astype(int),
        "sex": random.choice(["F", "M"], 150),
        "smoker": np.where(random.random(150) < 0.3 + 0.25 * malignant, "yes", "no"),
        "survival_months": random.gamma(4, 15 - 8 * malignant).round(1),
    }
    for family, names in RADIOMICS.items():
        shared = random.normal(size=150) + {"shape": 0.8, "glcm": 1.3}.get(family, 0) * malignant
        for name in names:
            weight = random.uniform(0.5, 0.95)
            values = weight * shared + np.sqrt(1 - weight**2) * random.normal(size=150)
            columns[f"original_{family}_{name}"] = (10 ** random.uniform(0, 2) * np.exp(0.3 * values)).round(4)
    return list(columns), [list(row) for row in zip(*(column.tolist() for column in columns.values()), strict=True)]


def simulated_raman() -> Example:
    """223 spectra: Lorentzian bands whose heights vary by class and by sample, on a slope, with noise."""
    random = np.random.default_rng(0)
    axis = np.arange(400, 1801, 2)
    bands = np.array([1 / (1 + ((axis - centre) / width) ** 2) for centre, width, _ in RAMAN_BANDS])
    rows: list[list[Any]] = []
    for heights, (tissue, count) in zip(
        np.array([band[2] for band in RAMAN_BANDS]).T, RAMAN_COUNTS.items(), strict=True
    ):
        spectra = (heights * random.lognormal(0, 0.15, (count, len(bands)))) @ bands
        spectra += random.uniform(0, 0.05, (count, 1)) * np.linspace(1, 0, len(axis))
        spectra += random.normal(0, 0.015, spectra.shape)
        for values in spectra.round(6).tolist():
            rows.append([f"simulated{len(rows) + 1:03}", tissue, *values])
    return ["spectrum", "tissue", *map(str, axis)], rows


def simulated_images() -> Example:
    return ["nodule", "diagnosis", "ct", "mask"], simulated.write_example()


EXAMPLES = {
    example.__name__: example
    for example in (wisconsin, simulated_clinic, simulated_ct, simulated_raman, simulated_images)
}


def example_sheet(name: str, decimal: str) -> Sheet:
    if name not in EXAMPLES:
        raise InputError(f"data.path: there is no example {name!r}. {suggestion(name, EXAMPLES)}")
    names, rows = EXAMPLES[name]()
    sheet = sheet_of_rows(named(f"example:{name}", names), rows, decimal)
    if name.startswith("simulated"):
        sheet.notes.append("This cohort is simulated. It is made up and says nothing of patients.")
    return sheet
