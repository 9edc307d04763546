"""What measuring images costs, and whether it is right.

    python benchmarks/images.py speed CASES.csv [COUNT]   against bare Z-Rad, and on two cores; CT in NIfTI files
    python benchmarks/images.py large                     a small lesion in a large simulated scan, and a photograph
    python benchmarks/images.py ibsi FOLDER               image.nii.gz, mask.nii.gz and reference_values.csv
    python benchmarks/images.py forms FOLDER              IBSI's patient STS_002, as DICOM and as NIfTI

CASES.csv has the columns `image` and `mask`. Everything goes through `lesionflow run`, with an empty cache.
"""

import csv
import io
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import yaml

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS")} | {
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"
}
Pairs = list[tuple[Path, Path]]


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float  # of the largest process


def timed(command: list[Any], folder: str = ".") -> Cost:
    start = time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | ONE_THREAD, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def stage(pairs: Pairs, cores: int = 1, **settings: Any) -> tuple[Cost, list[float], list[dict[str, float]]]:
    """The whole command's cost, each job's CPU seconds, and each case's features. The labels are made up."""
    from contextlib import chdir

    from lesionflow.cache.packs import Pack
    from lesionflow.cache.planner import Pacing
    from lesionflow.config.loading import load_config
    from lesionflow.pipeline.plan import plan_images
    from lesionflow.stages.show_images import show_images

    rows = [[f"case{n}", "ab"[n % 2], image.absolute(), mask.absolute()] for n, (image, mask) in enumerate(pairs * 2)]
    data = {"path": "cases.csv", "id": "id", "label": "label", "positive": "a", "independent_rows": True}
    data["images"] = {"image": "image", "mask": "mask", "modality": "ct"} | settings
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with open("cases.csv", "w") as file:
            csv.writer(file).writerows([["id", "label", "image", "mask"], *rows[: max(len(pairs), 2)]])
        Path("study.yaml").write_text(yaml.safe_dump({"data": data}))
        command = [Path(sys.executable).with_name("lesionflow"), "run", "study.yaml", "--cores", str(cores)]
        cost = timed([*command, "--until", "extract_features"])
        jobs = [Pack(path).header["seconds"] for path in Path("results/.cache/extract_features").glob("*/*.zip")]
        table = show_images(plan_images(load_config([Path("study.yaml")]), Pacing(), "0")[1]).files()["features.csv"]
    lines = csv.DictReader(io.StringIO(table.decode()))
    return cost, jobs, [{name: float(cell or "nan") for name, cell in line.items() if name != "id"} for line in lines]


def read_pairs(table: str, count: str) -> Pairs:
    with open(table) as file:
        rows = list(csv.DictReader(file))[: int(count)]
    return [(Path(table).parent / row["image"], Path(table).parent / row["mask"]) for row in rows]


def bare(table: str, count: str) -> None:
    """The same features with the same settings, as Z-Rad's manual has it."""
    from zrad import preprocessing as steps
    from zrad.image import Image
    from zrad.radiomics import Radiomics

    pipeline = [
        steps.ImageResampler(1.0, "linear", "nearest_integer"),
        steps.MaskResampler(1.0, "linear"),
        steps.IntensityMaskBuilder(),
        steps.Resegmenter(intensity_range=(-1000, math.inf)),
        steps.TextureDiscretizer(bin_size=25),
        steps.IVHIntensityDiscretizer("direct"),
    ]
    for path, mask in read_pairs(table, count):
        image = Image.from_nifti(str(path))
        roi = steps.RoiData(image, morphological_mask=Image.from_nifti_mask(str(mask), image))
        for step in pipeline:
            roi = step.apply(roi)
        Radiomics().extract_features(roi, families="all")


def speed(table: str, count: str = "20000") -> None:
    pairs, library = read_pairs(table, count), timed([sys.executable, __file__, "bare", table, count])
    one, (two, jobs, _) = stage(pairs)[0], stage(pairs, cores=2)
    print(f"{len(pairs)} cases: bare Z-Rad {library.cpu:.1f} CPU s, ours {one.cpu:.1f}: {one.cpu / library.cpu:.2f}x")
    print(f"Two cores, by the clock: {one.wall:.1f} s against {two.wall:.1f} s: {one.wall / two.wall:.2f}x")
    busy = [0.0, 0.0]
    for seconds in jobs:
        busy[busy.index(min(busy))] += seconds
    print(f"Two cores, by CPU time on the longer path: {one.cpu / (two.cpu - min(busy)):.2f}x")


def write_large(folder: str) -> None:
    import numpy as np
    from PIL import Image

    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.images import samples

    scan = np.tile(np.random.default_rng(0).normal(-800, 30, (20, 512, 512)).astype(np.int16), (30, 1, 1))
    mask, place = np.zeros(scan.shape, np.uint8), np.s_[560:572, 300:326, 200:228]  # late in the file: the slowest
    scan[place], mask[place] = samples.nodule()
    samples.save(f"{folder}/scan.nii.gz", scan), samples.save(f"{folder}/mask.nii.gz", mask)
    samples.save_series(f"{folder}/dicom", scan)
    samples.save_structures(f"{folder}/rs.dcm", {"nodule": np.s_[563:569, 307:319, 208:220]})
    photo, outline = samples.save_photo(folder)
    Image.open(photo).resize((6000, 4500)).save(f"{folder}/photo.jpg", quality=95)
    Image.open(outline).resize((6000, 4500), Image.Resampling.NEAREST).save(outline)


def large() -> None:
    with tempfile.TemporaryDirectory() as folder:
        timed([sys.executable, __file__, "write_large", folder])
        for image, mask in ("scan.nii.gz", "mask.nii.gz"), ("dicom", "rs.dcm"), ("photo.jpg", "mask.png"):
            modality = "photo" if image == "photo.jpg" else "ct"
            cost, jobs, _ = stage([(Path(folder, image), Path(folder, mask))], modality=modality)
            print(f"{image}: the job {jobs[0]:.1f} CPU s, the whole command {cost.cpu:.1f}; {cost.peak_mb:.0f} MB")


def ibsi(folder: str) -> None:
    with open(Path(folder, "reference_values.csv"), encoding="utf-8-sig") as file:
        known = {row["tag"]: row for row in csv.DictReader(file) if row["reference value"]}
    pair, met = (Path(folder, "image.nii.gz"), Path(folder, "mask.nii.gz")), {}
    for dimensions, aggregation in (3, "averaged"), (3, "merged"), (2, "averaged"), (2, "merged"):
        keys = {"spacing": "original", "bin_width": 1, "intensity_range": [1, 6]}
        for name, value in stage([pair], dimensions=dimensions, aggregation=aggregation, **keys)[2][0].items():
            if row := known.get(name):
                near = abs(float(f"{value:.3g}") - float(row["reference value"])) <= float(row["tolerance"] or 0)
                met[name] = met.get(name, True) and near
    print(f"{sum(met.values())} of {len(met)} reference values met", *(name for name in met if not met[name]))


def forms(folder: str) -> None:
    for name, modality in ("CT", "ct"), ("MR_T1", "mri"), ("PET", "pet"):
        pairs = [(Path(folder, name, "image"), Path(folder, name, "mask/RS.dcm"))]
        pairs += [(Path(folder, f"nifti/{name}_image.nii.gz"), Path(folder, f"nifti/{name}_mask.nii.gz"))]
        dicom, nifti = stage(pairs, modality=modality)[2]
        apart = max(abs(dicom[key] - value) / (abs(value) or 1) for key, value in nifti.items())
        print(f"{name}: {len(nifti)} features, at most {apart:.1e} apart, relatively")


if __name__ == "__main__":
    {task.__name__: task for task in (speed, bare, large, write_large, ibsi, forms)}[sys.argv[1]](*sys.argv[2:])
