"""Small simulated files, and reading them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from lesionflow.config.data import DataConfig
from lesionflow.reading.assemble import read_cohort

KEYS = {"path": "t.csv", "id": "lesion", "label": "diagnosis", "positive": "malignant", "independent_rows": True}
AXIS = np.arange(400.0, 520.0, 2)


def clinic(rows=24):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "lesion": [f"{row + 1:03}" for row in range(rows)],
            "diagnosis": ["benign", "malignant"] * (rows // 2),
            "größe": random.uniform(500, 9000, rows).round(2),
            "mean hu": random.uniform(-50, 90, rows),
            "count": random.integers(1, 3000, rows),
            "sex": random.choice(["Féminin", "Male"], rows),
        }
    )


def spectra(count=6):
    return np.random.default_rng(0).normal(size=(count, len(AXIS)))


def config(**keys):
    return DataConfig.model_validate(KEYS | keys)


def read(content=None, annotations=(), sites=(), **keys):
    """`content` is a table, text or bytes, to be saved as the data first."""
    path = Path(str((KEYS | keys)["path"]))
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_cohort(config(**keys), annotations, sites)


def write_spectrum(path, axis, values, above="", below="", separator="\t", encoding="utf-8"):
    lines = [f"{x!r}{separator}{y!r}\r\n" for x, y in zip(axis.tolist(), values.tolist(), strict=True)]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes((above + "".join(lines) + below).encode(encoding))


def essence(cohort):
    features = np.where(np.isnan(cohort.features), None, cohort.features).tolist()
    return cohort.ids, cohort.classes, cohort.labels.tolist(), cohort.feature_names, features


def reasons(cohort):
    return {name: why for _, name, why, _ in cohort.left_out}


def pasted(error):
    """The first block of settings that a message offers."""
    block = re.search(r"(\n  \S.*)+", str(error))
    return yaml.safe_load(block[0])


def noise(rows=24, columns=6, seed=0, prefix="L"):
    """A table in which nothing but chance tells the classes apart."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns)), columns=[f"f{column}" for column in range(columns)])
    labels = random.permutation(["benign", "malignant"] * (rows // 2))
    return table.assign(lesion=[f"{prefix}{row + 1:02}" for row in range(rows)], diagnosis=labels)
