"""Saved models from Python."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from lesionflow.model import file, predicting


class LoadedModel:
    """A study's final model. `saved` has all that its file holds."""

    def __init__(self, saved: file.Model) -> None:
        self.saved = saved

    def predict(self, data: pd.DataFrame | Path | str, **keys: Any) -> pd.DataFrame:
        """The table that `lesionflow predict` writes, with its remarks in `attrs["notes"]`.

        `data` is a file or folder, or a DataFrame with a row a case. `keys` are those of a config's `data`.
        """
        if isinstance(data, pd.DataFrame):
            with tempfile.TemporaryDirectory() as folder:  # so that the one reader matches and encodes its columns
                table = data.astype(
                    dict.fromkeys(data.select_dtypes("float32"), float)
                )  # written with all their digits
                table.to_csv(path := Path(folder, "table.csv"), index=False, na_rep="NA")
                dialect = {"layout": "rows", "encoding": "utf-8", "separator": ",", "decimal": ".", "header_row": 1}
                return self.predict(path, **dialect | keys).set_axis(data.index)
        cases = predicting.read_new_cases(self.saved, data, **keys)
        predictions = predicting.predict(self.saved, cases)
        table = pd.DataFrame(predictions.columns)
        table.attrs["notes"] = cases.notes + predictions.notes
        return table


def load_model(path: Path | str) -> LoadedModel:
    return LoadedModel(file.load_model(path))
