"""What was measured, for the user to check: features.csv and masks.html. Like reading, it has no rule."""

from typing import Any

from lesionflow.cache.layout import PARSED, pack_path
from lesionflow.cache.packs import Pack, writing
from lesionflow.files import digest
from lesionflow.images.cases import feature_table
from lesionflow.images.contact_sheet import SHEET, Tile, contact_sheet
from lesionflow.sources import code_digest
from lesionflow.stages.read_images import ImagesRead


def show_images(cohorts: dict[str, ImagesRead]) -> Pack:
    """A pack with those files. `cohorts` are as `read_images` gives them, with nothing left to measure."""
    shown = [(name, read.key, read.listed.cohort.ids, [e.name for e in read.entries]) for name, read in cohorts.items()]
    pack = Pack(pack_path(PARSED, digest(shown, code_digest(__name__)), "images", "0"))
    if not pack.intact(thoroughly=True):
        with writing(pack.path) as output:
            output.add_files(_files(cohorts))
    return Pack(pack.path)


def _files(cohorts: dict[str, ImagesRead]) -> dict[str, bytes]:
    import pandas as pd  # slow to import

    from lesionflow.csv_writer import csv_bytes

    sections: dict[str, list[Tile]] = {}
    tables: dict[str, Any] = {}
    for cohort, read in cohorts.items():
        ids, parts = read.listed.cohort.ids, []
        for images in read.sets:
            found = read.measure(images.entry, images.cases)
            title = f"{f'External cohort {cohort}' if cohort else 'The study'}: {images.entry.title}"
            tiles = zip(ids, map(images.picture, images.cases), (one.cause for one in found), strict=True)
            sections[title] = [Tile(*tile) for tile in tiles]
            names, values = feature_table([one.features for one in found], images.entry.name)
            parts.append(pd.DataFrame(values, index=pd.Index(ids, name="id"), columns=names))
        tables[cohort] = pd.concat(parts, axis=1).dropna(how="all")
    files = {SHEET: contact_sheet(sections), "features.csv": csv_bytes(tables.pop("").reset_index())}
    if tables:
        files["external_features.csv"] = csv_bytes(pd.concat(tables, names=["cohort"]).reset_index())
    return files
