"""Which of a table's columns name images and masks, and of what modality."""

import re
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

from lesionflow.config.images import ImagesConfig, named_apart
from lesionflow.config.writing import as_yaml
from lesionflow.errors import listing
from lesionflow.images import require_libraries
from lesionflow.images.cases import Unusable, format_of
from lesionflow.images.headers import read_header, reading
from lesionflow.proposing.proposal import Proposal
from lesionflow.reading.column_names import is_identifier
from lesionflow.reading.extractors import FEATURE
from lesionflow.reading.images import located
from lesionflow.reading.records import Records
from lesionflow.reading.sources import main_files

LOOKED_AT = 5  # rows
MOST_FILES = 50  # of a folder
MOST_REGIONS = 6  # to offer a line for
_REGION = re.compile(r"region|structure|roi|label|segment", re.IGNORECASE)
AIR = -700  # HU: only CT has values as low
_MASK = re.compile(
    r"mask|seg|contour|rtstr|structure|outline|annot|label|(?<![a-z])(roi|voi|gtv|rs|gt)(?![a-z])", re.IGNORECASE
)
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
    entries, reasons, questions = [], [], []
    for image in [name for name in images if not is_identifier(name)] or images:  # a folder may be named by the id
        mask = max(masks, key=lambda name: SequenceMatcher(None, image.lower(), _MASK.sub("", name).lower()).ratio())
        found, why = (modality, "is as you gave it") if modality else _modality(image, columns[image])
        entries.append({"image": image, "mask": mask, "modality": found})
        reasons.append(why)
    choices = [entries]
    if not all(entry["modality"] for entry in entries):
        questions.append("Are the images MRI, PET or CT? Their files do not say (the option is --modality).")
        choices = [[e | {"modality": e["modality"] or kind} for e in entries] for kind in ("mri", "pet", "ct")]
    regions = {mask: _regions(columns[mask]) for mask in masks}
    if names := list(dict.fromkeys(name for mask in masks for name in regions[mask])):
        column = next((name for name in main.table.header.names if _names_regions(main, name, names)), None)
        settings = [{"region_column": column}] * bool(column) + [{"region": name} for name in names[:MOST_REGIONS]]
        questions.append(f"Which of the masks' regions is the lesion? They have {listing(names, 20)}.")
        choices = [
            [entry | (setting if regions[str(entry["mask"])] else {}) for entry in choice]
            for choice in choices
            for setting in settings
        ]
    likeliest = named_apart([ImagesConfig.model_validate(entry) for entry in choices[0]])
    why = f"guessed from the columns' names; the modality {'; '.join(dict.fromkeys(reasons))}"
    proposal.decide("images", likeliest, why)
    if questions:
        del proposal.remarks["images"]
        answers = [[f"images: {as_yaml(choice if len(choice) > 1 else choice[0])}"] for choice in choices]
        proposal.ask("images", " ".join(questions), *answers)


def _regions(masks: list[str]) -> list[str]:
    """Those of the masks that have several."""
    from lesionflow.images.dicom import open_mask
    from lesionflow.images.volumes import Volume

    names: list[str] = []
    for path in (path for path in masks if format_of(path) != "photo"):
        with suppress(Unusable), reading("mask"):
            own = Volume(path, "mask").labels()[2] if format_of(path) == "volume" else open_mask(path)[2]
            names += own if len(own) > 1 else ()
    return names


def _names_regions(main: Records, column: str, regions: list[str]) -> bool:
    cells = main.table.cells(main.table.header.names.index(column))[:LOOKED_AT]
    return bool(_REGION.search(column)) and set(cells) <= set(regions)


def _path_columns(proposal: Proposal, main: Records) -> dict[str, list[str]]:
    """By column, its first few paths that exist."""
    folder, table, found = next(iter(main_files(proposal.data)), Path()).parent, main.table, {}
    for column in sorted({*table.words, *table.text}):
        paths = [located(cell, folder) for cell in [cell for cell in table.cells(column) if cell][:LOOKED_AT]]
        if existing := [path for path in dict.fromkeys(paths) if path and _is_image(path)]:
            found[table.header.names[column]] = existing
    return found


def _is_image(path: str) -> bool:
    with suppress(OSError, ValueError):  # free text may be no possible name
        if (place := Path(path)).is_file():
            return format_of(path) != "dicom" or _is_dicom(place)
        return any(_is_dicom(file) for file in islice(place.rglob("*"), MOST_FILES) if file.is_file())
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
