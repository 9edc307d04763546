"""From an image and its mask to features, one case at a time. Nothing here sees a label. See docs/images.md.

without the image libraries   cases, settings, failures, contact_sheet
files to arrays               headers, grids, volumes, dicom, scans; photos
arrays to features            radiomics, the only module that imports Z-Rad; photo_features; pictures
one case, start to end        measuring
"""

from importlib.util import find_spec

from lesionflow.errors import InputError

LIBRARIES = ("zrad", "SimpleITK", "pydicom", "skimage", "PIL")
SIZE = "morph_log_size"  # the feature of the size-only baseline


def require_libraries() -> None:
    if not all(map(find_spec, LIBRARIES)):
        raise InputError(
            "Images need more libraries than are installed. Add them with: pip install 'lesionflow[images]' "
            "(in lesionflow's own folder: make setup)."
        )
