"""Simulated images, written as users have them."""

from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from PIL import Image
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.pixels import pack_bits
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, RTStructureSetStorage, SegmentationStorage, generate_uid

from lesionflow.config.images import ImagesConfig
from lesionflow.images.cases import Case
from lesionflow.images.measuring import measure
from tests.project import Project

SPACING, ORIGIN = (0.8, 0.8, 2.0), (-10.0, 20.0, 30.0)
PERSON = {"PatientName": "Quillfeather^Zed", "PatientID": "MRN99887766", "StudyDate": "19870321"}
FRAME = generate_uid()


def nodule(seed=0, radius=5.0, shape=(12, 26, 28), spacing=SPACING):
    """An image and its mask, with the axes z, y, x."""
    random = np.random.default_rng(seed)
    offsets = (np.indices(shape).T - np.array(shape) / 2 + random.uniform(-0.5, 0.5, 3)) * spacing[::-1]
    mask = radius > np.linalg.norm(offsets * [1, 1.2, 0.9], axis=-1).T
    return (random.normal(-800, 30, shape) + 150 * mask).astype(np.int16), mask.astype(np.uint8)


def volume(values, spacing=SPACING, origin=ORIGIN):
    image = sitk.GetImageFromArray(values)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    return image


def save(path, values, **geometry):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(values if isinstance(values, sitk.Image) else volume(values, **geometry), str(path))
    return str(path)


def measured(image, mask, modality="ct", region=(), **keys):
    entry = ImagesConfig(image="image", mask="mask", modality=modality, **keys).with_defaults(thick_slices=False)
    return measure(Case(str(image), str(mask), tuple(region)), entry.settings(training=True))[0]


def _write(path, kind, **tags):
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    file.update({"SOPClassUID": kind, "SOPInstanceUID": generate_uid(), "FrameOfReferenceUID": FRAME} | PERSON | tags)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    file.save_as(path, enforce_file_format=True)
    return str(path)


def _item(**tags):
    item = Dataset()
    item.update(tags)
    return item


def _position(x, y, z):
    return (np.array(ORIGIN) + np.array([x, y, z]) * SPACING).round(4).tolist()


def _pixels(shape, bits):
    layout = {"Rows": shape[1], "Columns": shape[2], "SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2"}
    return layout | {"BitsAllocated": bits, "BitsStored": bits, "HighBit": bits - 1, "PixelRepresentation": 0}


def save_series(folder, values, stem="slice"):
    """The files' names say nothing of their order."""
    shared = _pixels(values.shape, 16) | {"Modality": "CT", "SeriesInstanceUID": generate_uid()}
    shared |= {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": list(SPACING[:2])}
    shared |= {"SliceThickness": SPACING[2], "RescaleSlope": 1, "RescaleIntercept": -1024}
    for z, number in enumerate(np.random.default_rng(0).permutation(len(values))):
        own = {"ImagePositionPatient": _position(0, 0, z), "PixelData": (values[z] + 1024).astype("<u2").tobytes()}
        _write(Path(folder, f"{stem}{number}"), CTImageStorage, **shared, **own)
    return str(folder)


def save_structures(path, boxes, frame=FRAME):
    """`boxes` are slices in z, y and x, by name."""
    names, outlines = [], []
    for number, (name, (zs, ys, xs)) in enumerate(boxes.items(), 1):
        corners = [(xs.start, ys.start), (xs.stop, ys.start), (xs.stop, ys.stop), (xs.start, ys.stop)]
        points = [[v for x, y in corners for v in _position(x - 0.5, y - 0.5, z)] for z in range(zs.start, zs.stop)]
        contours = [_item(ContourGeometricType="CLOSED_PLANAR", ContourData=data) for data in points]
        names.append(_item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame))
        outlines.append(_item(ReferencedROINumber=number, ContourSequence=contours))
    tags = {"StructureSetROISequence": names, "ROIContourSequence": outlines, "FrameOfReferenceUID": frame}
    return _write(path, RTStructureSetStorage, Modality="RTSTRUCT", **tags)


def save_segmentation(path, mask):
    slices = np.flatnonzero(mask.any(axis=(1, 2)))
    frames = [
        _item(
            PlanePositionSequence=[_item(ImagePositionPatient=_position(0, 0, z))],
            SegmentIdentificationSequence=[_item(ReferencedSegmentNumber=1)],
        )
        for z in slices
    ]
    shared = _item(
        PixelMeasuresSequence=[_item(PixelSpacing=list(SPACING[:2]), SliceThickness=SPACING[2])],
        PlaneOrientationSequence=[_item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
    )
    tags = _pixels(mask.shape, 1) | {"NumberOfFrames": len(slices), "PixelData": pack_bits(mask[slices])}
    tags |= {"SegmentSequence": [_item(SegmentNumber=1, SegmentLabel="nodule")], "SegmentationType": "BINARY"}
    tags |= {"PerFrameFunctionalGroupsSequence": frames, "SharedFunctionalGroupsSequence": [shared]}
    return _write(path, SegmentationStorage, Modality="SEG", **tags)


def save_photo(folder, scale=1, skin=(220, 170, 150), lesion=(120, 80, 60), bitten=False):
    """An oval lesion. If `bitten`, a quarter of it is missing."""
    y, x = (np.indices((240 * scale, 320 * scale)) + 0.5) / scale - np.array([120, 160])[:, None, None]
    mask = (np.hypot(x / 70, y / 50) < 1) & ~(bitten & (x > 0) & (y > 0))
    rgb = np.where(mask[..., None], lesion, skin) + 6 * (np.cos(x / 5) * np.cos(y / 7))[..., None]
    Path(folder).mkdir(exist_ok=True)
    Image.fromarray(rgb.astype(np.uint8)).save(Path(folder, "photo.png"))
    Image.fromarray(mask * np.uint8(255)).save(Path(folder, "mask.png"))
    return Path(folder, "photo.png"), Path(folder, "mask.png")


def case_table(folder, count, first=0):
    """Malignant nodules are larger."""
    rows = []
    for number in range(first, first + count):
        image, mask = nodule(number, 3.4 + number % 2 + number % 5 / 3, shape=(6, 16, 16))
        save(folder / f"ct/{number}.nii.gz", image), save(folder / f"roi/{number}.nii.gz", mask)
        paths = {"ct": f"ct/{number}.nii.gz", "roi": f"roi/{number}.nii.gz"}
        rows.append({"lesion": f"L{number:03}", "diagnosis": ["benign", "malignant"][number % 2]} | paths)
    return pd.DataFrame(rows)


def image_project(folder, count=12, **images):
    """Coarse voxels and merged matrices keep it quick."""
    images = {"image": "ct", "mask": "roi", "modality": "ct", "spacing": 1.5, "aggregation": "merged"} | images
    evaluation = {"repeats": 2, "inner_folds": 2}
    return Project(
        folder, case_table(folder, count), data={"images": images}, evaluation=evaluation, methods=["size_only"]
    )
