"""masks.html: every mask over its image, to be looked through. It shows patients, so the report does not hold it."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

SHEET = "masks.html"
STYLE = """body{font:15px/1.4 system-ui,sans-serif;margin:2em;color:#222;background:#fff}p{max-width:46em}
div{display:flex;flex-wrap:wrap;gap:10px}figure{margin:0;width:160px;break-inside:avoid}
img,figure>span{display:block;width:160px;height:160px;object-fit:contain;background:#111}
figcaption{font-size:12px;overflow-wrap:anywhere}b{display:block;color:#b00020}"""
OPENING = """<h1>Masks over their images</h1>
<p>Check that each green outline follows its lesion. A scan is shown in the slice where the lesion is largest. Cases
that could not be measured come first. Diagnoses are not shown, so that they cannot sway you.</p>
<p><strong>This page shows patients' images and ids. Do not pass it on with the report.</strong></p>"""


class Tile(NamedTuple):
    case: str
    picture: bytes
    cause: str


def contact_sheet(sections: Mapping[str, Sequence[Tile]]) -> bytes:
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Masks</title><style>{STYLE}</style>',
        OPENING,
    ]
    for title, tiles in sections.items():
        parts += [f"<h2>{escape(title)}</h2><div>", *map(_figure, sorted(tiles, key=lambda t: not t.cause)), "</div>"]
    return "\n".join([*parts, "</html>"]).encode()


def _figure(tile: Tile) -> str:
    image = f'<img alt="Mask over image" src="data:image/jpeg;base64,{b64encode(tile.picture).decode()}">'
    cause = f"<b>Not measured: {escape(tile.cause)}</b>" * bool(tile.cause)
    shown = image if tile.picture else "<span></span>"
    return f"<figure>{shown}<figcaption>{escape(tile.case)}{cause}</figcaption></figure>"
