"""A study's images as the planner knows them: whose they are, their headers, and the packs with their features."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

from lesionflow.cache.fingerprints import Fingerprint, Fingerprints
from lesionflow.cache.layout import CACHE
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Planner
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.images import ImagesConfig, as_trained
from lesionflow.errors import InputError, counted
from lesionflow.files import digest, replacing
from lesionflow.images import failures, require_libraries, simulated
from lesionflow.images.cases import Case, Measurement, Unusable, files_of, format_of
from lesionflow.images.headers import Header, check_formats, read_header
from lesionflow.notes import note
from lesionflow.sources import code_digest
from lesionflow.stages import extract_features
from lesionflow.stages.extract_features import Task
from lesionflow.stages.read_data import DataRead, read_files

if TYPE_CHECKING:
    from lesionflow.config.study import StudyConfig


@dataclass
class ImageSet:
    """One entry of `images` in one cohort."""

    entry: ImagesConfig
    cases: list[Case]  # in the cohort's order
    names: dict[Case, str] = field(default_factory=dict)  # for the content of those that a job can try
    refused: dict[Case, Measurement] = field(default_factory=dict)  # the others
    tasks: dict[str, Task] = field(default_factory=dict)
    headers: list[Header] = field(default_factory=list)
    packs: dict[str, str] = field(default_factory=dict)  # by name
    key: str = ""

    @cached_property
    def _opened(self) -> dict[str, Pack]:
        return {path: Pack(path) for path in self.packs.values()}

    def measurement(self, case: Case) -> Measurement:
        if case in self.refused:
            return self.refused[case]
        if case not in self.names:
            raise InputError("The table of images changed while it was being read. Run again.")
        return extract_features.read_measurement(self._opened[self.packs[self.names[case]]], self.names[case])

    def picture(self, case: Case) -> bytes:
        name = self.names.get(case)
        return extract_features.read_picture(self._opened[self.packs[name]], name) if name else b""


@dataclass(frozen=True)
class ImagesRead:
    """Of one cohort."""

    listed: DataRead  # its cases, as yet without features
    sets: list[ImageSet]

    @property
    def key(self) -> str:
        return digest([one.key for one in self.sets])

    @property
    def entries(self) -> list[ImagesConfig]:
        return [one.entry for one in self.sets]

    def measure(self, entry: ImagesConfig, cases: list[Case]) -> list[Measurement]:
        return list(map(self.sets[self.entries.index(entry)].measurement, cases))

    def notes(self) -> list[str]:
        """What the headers alone show to be wrong."""
        return [
            note(f"Cannot measure {counted(len(names), 'case')} ({cause}).", failures.naming(names, failed))
            for failed in (_refused(one, self.listed.cohort) for one in self.sets)
            for cause, names in failures.by_cause(failed).items()
        ]


def read_images(config: "StudyConfig", planner: Planner) -> tuple["StudyConfig", dict[str, ImagesRead]]:
    """The config with the images' defaults filled in, and the images by external cohort, the study's own under "".

    The jobs for those that are yet to be measured go to `planner`.
    """
    require_libraries()
    if config.data.example == simulated.EXAMPLE:
        simulated.write_example()
    files = _Files()
    try:
        own = _read(config.data, _list_cases(config.data, config), None, files, planner)
        found, external = {"": own}, []
        for cohort in config.external:
            if cohort.images:
                try:
                    found[cohort.name] = _read(cohort, _list_cases(cohort, None), own.entries, files, planner)
                except InputError as error:
                    raise InputError(f"External cohort {cohort.name!r}: {error}") from None
                cohort = cohort.model_copy(update={"images": found[cohort.name].entries})
            external.append(cohort)
    finally:
        files.save()
    data = config.data.model_copy(update={"images": own.entries})
    return config.model_copy(update={"data": data, "external": external}), found


def _list_cases(data: DataConfig, training: "StudyConfig | None") -> DataRead:
    settings = (training.subgroups(), training.not_features()) if training else None
    test_set = training.evaluation.test_set if training else None

    def read() -> Cohort:
        from lesionflow.reading import assemble  # slow to import

        return assemble.list_cohort(data, *settings, test_set) if settings else assemble.list_cases(data)

    return read_files(data, (settings, test_set and test_set.model_dump()), read)


def _read(
    data: DataConfig, listed: DataRead, trained: list[ImagesConfig] | None, files: "_Files", planner: Planner
) -> ImagesRead:
    found = []
    for entry in as_trained(data.images, trained) if trained else data.images:
        one = ImageSet(entry, entry.cases(listed.cohort.annotations))
        for case in dict.fromkeys(one.cases):
            try:
                files.add(one, case)
            except Unusable as error:
                one.refused[case] = error.measurement
        failures.refuse_many(_refused(one, listed.cohort), len(one.cases), entry.title)
        if not trained:
            training = set(compress(one.cases, listed.cohort.labels >= 0))  # a test set has no say
            headers = [header for case, header in zip(one.names, one.headers, strict=True) if case in training]
            thick = sum(header.thick for header in headers if header.spacing)
            one.entry = entry.with_defaults(thick_slices=thick > len(headers) / 2)
        settings = one.entry.settings(training=not trained)
        one.packs = extract_features.plan(planner, settings, one.tasks, one.headers)
        contents = [one.names.get(case) or vars(one.refused[case]) for case in one.cases]
        one.key = digest(extract_features.key_of(settings), contents)
        found.append(one)
    return ImagesRead(listed, found)


def _refused(images: ImageSet, cohort: Cohort) -> dict[str, Measurement]:
    found = [images.refused.get(case, Measurement()) for case in images.cases]
    return failures.among(cohort.ids, found, images.entry.optional)


class _Files:
    """Each file is hashed and has its header read once, and then only if it changes."""

    def __init__(self) -> None:
        self.fingerprints, self.headers = Fingerprints(), dict[str, Header]()
        self.path = CACHE / f"headers-{code_digest('lesionflow.images.headers')}.json"
        with suppress(OSError, ValueError, TypeError):
            self.headers = {name: Header(*entry) for name, entry in json.loads(self.path.read_bytes()).items()}
        self.known = len(self.headers)

    def add(self, images: ImageSet, case: Case) -> None:
        contents, every = [], dict[str, Fingerprint]()
        for role, path in ("image", case.image), ("mask", case.mask):
            try:
                own = {str(file): self.fingerprints.of(str(file)) for file in files_of(path, role)}
            except OSError as error:
                raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
            named = own[path].sha256 if path in own else ""
            contents.append(digest(role, format_of(path), named, sorted(one.sha256 for one in own.values())))
            every |= own
            if contents[-1] not in self.headers:
                self.headers[contents[-1]] = read_header(path, role)
        check_formats(case.image, case.mask, images.entry.modality)
        images.names[case] = name = digest(contents, case.region)
        images.tasks[name] = Task(case.image, case.mask, list(case.region), every)
        images.headers.append(self.headers[contents[0]])

    def save(self) -> None:
        self.fingerprints.save()
        if len(self.headers) > self.known:
            with replacing(self.path) as file:
                file.write(json.dumps(self.headers).encode())
