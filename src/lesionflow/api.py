"""Saved models and instruments' files from Python."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError

from lesionflow.config.data import SourceConfig, listed
from lesionflow.config.section import explain
from lesionflow.errors import InputError, counted, listing
from lesionflow.model import file, predicting
from lesionflow.reading.formats.instrument import read_instrument
from lesionflow.reading.images import located


class LoadedModel:
    """A study's final model, as `load_model` gives it.

    Parameters
    ----------
    saved : Model
        All that its file holds. It is kept as the attribute `saved`.
    """

    def __init__(self, saved: file.Model) -> None:
        self.saved = saved

    def predict(self, data: pd.DataFrame | ArrayLike | Path | str | Sequence[Path | str], **keys: Any) -> pd.DataFrame:
        """Score new cases.

        Parameters
        ----------
        data : path, list of paths, DataFrame or array-like
            A file, a folder or a list of files; a DataFrame with a row a case; or an array with a row a case and a
            column for each of `saved.schema.feature_names`, in that order.
        **keys
            Keys of a config's `data`, such as `id`, `decimal` or `tables`.

        Returns
        -------
        predictions : DataFrame
            The table that `lesionflow predict` writes, with its remarks in `attrs["notes"]`.
        """
        paths = listed(data)
        if not paths or not all(isinstance(path, str | Path) for path in paths):
            table = data if isinstance(data, pd.DataFrame) else self._named(data)
            with tempfile.TemporaryDirectory() as folder:  # so that the one reader matches and encodes its columns
                table = table.astype(dict.fromkeys(table.select_dtypes("float32"), float))  # to write all their digits
                for name in {entry[key] for entry in self.saved.schema.images for key in ("image", "mask")} & {*table}:
                    table[name] = [located(str(cell), Path.cwd()) for cell in table[name].fillna("")]
                path = Path(folder, "table.csv")
                table.to_csv(path, index=False, na_rep="NA", decimal=keys.get("decimal") or ".")
                dialect = {"layout": "rows", "encoding": "utf-8", "separator": ",", "header_row": 1}
                unnamed = {} if table is data else {"id": None}
                found = self.predict(path, **dialect | unnamed | keys)
                return found.set_axis(table.index) if len(found) == len(table) else found  # fewer if averaged
        cases = predicting.read_new_cases(self.saved, paths, **keys)
        predictions = predicting.predict(self.saved, cases)
        table = pd.DataFrame(predictions.columns)
        table.attrs["notes"] = cases.notes + predictions.notes
        return table

    def _named(self, values: Any) -> pd.DataFrame:
        names = self.saved.schema.feature_names
        try:
            rows = np.atleast_2d(np.asarray(values, float))
        except (TypeError, ValueError):
            raise InputError("predict takes a file, a DataFrame or an array of numbers.") from None
        if rows.shape[1:] != (len(names),):
            raise InputError(
                f"The array has the shape {rows.shape}, and the model needs a row a case with its "
                f"{counted(len(names), 'feature')} in this order: {listing(names)}. A DataFrame is matched by name."
            )
        return pd.DataFrame(rows, columns=names)


def read_spectra(path: Path | str, **keys: Any) -> pd.DataFrame:
    """Read one instrument's file, as a study does, and change nothing in it.

    Parameters
    ----------
    path
        A binary file or a text export, with one spectrum, a map or a series.
    **keys
        Keys of a config's `data`, such as `block`, `decimal` or `spectrum_columns`.

    Returns
    -------
    A row a spectrum and a column a wavenumber, both in the file's order. If the spectra have different axes, the
    columns are those of them all, and a spectrum is NaN at the others' wavenumbers.
    """
    try:
        source = SourceConfig.model_validate(keys | {"path": str(path)})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"There is no file {path}.")
    if not (traces := read_instrument(path, source)):
        raise InputError(f"{path.name} holds no spectrum.")
    tables = [pd.DataFrame(part.values, columns=part.axis.astype(float), dtype=float) for part in traces]
    return pd.concat(tables, ignore_index=True)


def load_model(path: Path | str) -> LoadedModel:
    """Open a final model. No code in the file is run, and nothing that it names is imported.

    Parameters
    ----------
    path : str or Path
        A file from results/<study>/models/.

    Returns
    -------
    model : LoadedModel

    Raises
    ------
    InputError
        If the file is missing, damaged, unsafe to open or from a newer lesionflow.
    """
    return LoadedModel(file.load_model(path))
