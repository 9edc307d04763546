"""Which of a table's columns name images and masks, and of what modality."""

import re
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from lesionflow.config.images import ImagesConfig, named_apart
from lesionflow.config.writing import as_yaml
from lesionflow.images import require_libraries
from lesionflow.images.cases import Unusable, format_of
from lesionflow.images.headers import read_header, reading
from lesionflow.proposing.proposal import Proposal
from lesionflow.reading.extractors import FEATURE
from lesionflow.reading.images import located
from lesionflow.reading.records import Records
from lesionflow.reading.sources import main_files

LOOKED_AT = 5  # rows
AIR = -700  # HU: only CT has values as low
_MASK = re.compile(r"mask|seg|contour|struct|outline|annot|label|(?<![a-z])(roi|voi|gtv|rs|gt)(?![a-z])", re.IGNORECASE)
_NAMED = {"pet": r"pet|pt|suv", "ct": r"ct|cect", "mri": r"mri?|t1\w*|t2\w*|adc|dwi|dce|flair"}


def describe_images(proposal: Proposal, main: Records, modality: str | None) -> None:
    """A table that already has an extractor's features needs no images."""
    if FEATURE in main.kinds or main.spectra:
        return
    columns = _path_columns(proposal, main)
    masks = [name for name in columns if _MASK.search(name)] or [
        name for name, paths in columns.items() if _MASK.search("/".join(Path(paths[0]).parts[-2:]))
    ]
    images = [name for name in columns if name not in masks]
    if not (images and masks):
        if columns:
            proposal.notes.append(
                "The table names images, but it is not clear which column has their masks. To measure them, add "
                "`images: {image: COLUMN, mask: COLUMN, modality: ct}` under `data:`."
            )
        return
    require_libraries()
    entries, reasons = [], []
    for image in images:
        mask = max(
            masks, key=lambda name: SequenceMatcher(None, image.casefold(), _MASK.sub("", name).casefold()).ratio()
        )
        found, why = (modality, "as you gave it") if modality else _modality(image, columns[image])
        entries.append({"image": image, "mask": mask, "modality": found})
        reasons.append(why)
    if all(entry["modality"] for entry in entries):
        why = f"guessed from the columns' names; the modality {'; '.join(dict.fromkeys(reasons))}"
        return proposal.decide("images", named_apart([ImagesConfig.model_validate(entry) for entry in entries]), why)
    choices = [[entry | {"modality": entry["modality"] or kind} for entry in entries] for kind in ("mri", "pet", "ct")]
    answers = [[f"images: {as_yaml(choice if len(choice) > 1 else choice[0])}"] for choice in choices]
    proposal.ask(
        "images", "Are the images MRI, PET or CT? Their files do not say (the option is --modality).", *answers
    )
    proposal.data = proposal.data.model_copy(update={"images": list(map(ImagesConfig.model_validate, choices[0]))})


def _path_columns(proposal: Proposal, main: Records) -> dict[str, list[str]]:
    """By column, its first few paths that exist."""
    folder, table, found = next(iter(main_files(proposal.data)), Path()).parent, main.table, {}
    for column in sorted({*table.words, *table.text}):
        paths = [located(cell, folder) for cell in [cell for cell in table.cells(column) if cell][:LOOKED_AT]]
        if len(set(paths)) > len(paths) / 2 and (existing := list(filter(_is_image, paths))):
            found[table.header.names[column]] = existing
    return found


def _is_image(path: str) -> bool:
    with suppress(OSError, ValueError):  # free text may be no possible name
        place = Path(path)
        if format_of(path) != "dicom" or place.is_file():
            return place.is_file() and (format_of(path) != "dicom" or _is_dicom(place))
        return bool(path) and any(_is_dicom(file) for file in place.glob("*") if file.is_file())
    return False


def _is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def _modality(column: str, paths: list[str]) -> tuple[str | None, str]:
    said, air = Counter[str](), False
    for path in paths:
        with suppress(Unusable):
            said[read_header(path, "image").modality] += 1
    if stated := next((kind for kind, _ in said.most_common() if kind), None):
        return stated, "is from the files"
    words = re.split(r"[\W_]+", column.casefold())
    if named := [kind for kind, pattern in _NAMED.items() if any(re.fullmatch(pattern, word) for word in words)]:
        return named[0], "is from the column's name"
    from lesionflow.images.volumes import Volume

    for path in paths:
        with suppress(Unusable), reading("image"):
            size = (volume := Volume(path, "image")).grid.size
            middle = size * [0, 0, 1] // 2
            air = air or volume.read(middle, middle + size * [1, 1, 0] + [0, 0, 1]).min() < AIR
    return "ct" if air else None, "is from the values, which look like HU"
