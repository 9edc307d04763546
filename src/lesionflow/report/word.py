"""report.docx: the page's blocks in a manuscript's order, for pasting into one."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor

from lesionflow.report.blocks import Picture, Section, Table
from lesionflow.report.formatting import printable

FONT = "Arial"
PAGE, MARGIN = (Mm(210), Mm(297)), Mm(20)
TEXT_WIDTH, TALLEST = PAGE[0] - 2 * MARGIN, Mm(200)
LETTER, PADDING = Pt(4.6), Pt(9)  # in a table: a little over the width of a digit, and a cell's two margins
LONGEST_WORD, LONGEST_LINE = 24, 70  # in letters: a column gets no room for more
SHORT_TABLE = 24  # lines: one with no more stays on one page
LABEL, NUMBER, NOTE = "Table Label", "Table Number", "Table Note"


def word_bytes(
    title: str, opening: Sequence[str], methods: Section, results: Iterable[Section], last: Section
) -> bytes:
    """Tables and figures have the page's numbers, as long as `methods` holds none."""
    manuscript = _Manuscript(title)
    manuscript.add(Section(title, opening), level=0)
    manuscript.add(methods, level=1)
    manuscript.add(Section("Results"), level=1)
    for section in results:
        manuscript.add(section, level=2)
    manuscript.add(last, level=1)
    return manuscript.to_bytes()


class _Manuscript:
    def __init__(self, title: str) -> None:
        self.document: Any = docx.Document()
        self.numbers = {"Table": count(1), "Figure": count(1)}
        page = self.document.sections[0]
        page.page_width, page.page_height = PAGE
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _add_field(footer, "PAGE", 1)
        properties = self.document.core_properties
        properties._element.clear()  # the template's author and dates
        properties.title = printable(title)[:255]
        _set_styles(self.document.styles)
        self.style_ids = {name: self.document.styles[name].style_id for name in (LABEL, NUMBER)}

    def add(self, section: Section, level: int) -> None:
        self.document.add_heading(printable(section.title), level)
        for paragraph in section.paragraphs:
            self.document.add_paragraph(printable(paragraph))
        for remark in section.remarks:
            self.document.add_paragraph(printable(remark), "List Bullet")
        for table in section.tables:
            self._add_table(table)
        for picture in section.pictures:
            self._add_picture(picture)

    def to_bytes(self) -> bytes:
        """Packed again without the time of day, so that every run writes the same bytes."""
        saved, packed = io.BytesIO(), io.BytesIO()
        self.document.save(saved)
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(packed, "w") as target:
            for name in source.namelist():
                how = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
                target.writestr(zipfile.ZipInfo(name), source.read(name), how)
        return packed.getvalue()

    def _add_caption(self, kind: str, text: str) -> Any:
        """Its number is a field, which Word renumbers when it is pasted elsewhere."""
        paragraph = self.document.add_paragraph(style="Caption")
        paragraph.add_run(f"{kind} ")
        _add_field(paragraph, f"SEQ {kind} \\* ARABIC", next(self.numbers[kind]))
        paragraph.add_run(". ")
        for run in paragraph.runs:
            run.bold = True
        paragraph.add_run(printable(text))
        return paragraph

    def _add_table(self, table: Table) -> None:
        self._add_caption("Table", table.caption).paragraph_format.keep_with_next = True
        lines, widths = [table.header, *table.lines], _widths(table)
        made = self.document.add_table(0, len(widths))
        made.autofit = False
        _append(made._tbl.tblPr, "tblBorders", before="tblLayout").extend(map(_rule, ("top", "bottom")))
        margins = _append(made._tbl.tblPr, "tblCellMar", before="tblLook")
        margins.extend(_element(side, w=str(Emu(PADDING // 2).twips), type="dxa") for side in ("left", "right"))
        for column, width in zip(made.columns, widths, strict=True):
            column.width = width
        for number, line in enumerate(lines):
            row = made.add_row()
            row._tr.get_or_add_trPr().extend(map(_element, ("cantSplit", "tblHeader")[: 1 + (number == 0)]))
            for place, (cell, text) in enumerate(zip(row.cells, line, strict=True)):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self.style_ids[LABEL if place < table.labels else NUMBER]  # by name it is slow
                run = paragraph.add_run(printable(text))
                if number == 0:
                    run.bold = True
                    _append(cell._tc.get_or_add_tcPr(), "tcBorders").append(_rule("bottom"))
                    _append(cell._tc.tcPr, "vAlign", val="bottom")
                if place == 0 and (number == 0 or len(lines) <= SHORT_TABLE):
                    paragraph.paragraph_format.keep_with_next = True
        self.document.add_paragraph(printable(table.note), NOTE)

    def _add_picture(self, picture: Picture) -> None:
        paragraph = self.document.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        shape = paragraph.add_run().add_picture(io.BytesIO(picture.png))
        scale = min(1, TEXT_WIDTH / shape.width, TALLEST / shape.height)
        shape.width, shape.height = round(shape.width * scale), round(shape.height * scale)
        shape._inline.docPr.set("descr", printable(picture.caption))
        self._add_caption("Figure", picture.caption)


def _set_styles(styles: Any) -> None:
    for name in LABEL, NUMBER, NOTE:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    for name, size, before, after in (
        ("Normal", 10, 0, 6),
        ("Title", 18, 0, 10),
        ("Heading 1", 14, 16, 6),
        ("Heading 2", 11.5, 14, 4),
        ("Caption", 9, 6, 6),
        (LABEL, 8, 1.5, 1.5),
        (NUMBER, 8, 1.5, 1.5),
        (NOTE, 8, 3, 10),
    ):
        style = styles[name]
        style.element.get_or_add_rPr()._remove_rFonts()  # a theme's font would overrule ours
        style.font.name, style.font.size, style.font.color.rgb = FONT, Pt(size), RGBColor(0, 0, 0)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        if size < 10:
            style.paragraph_format.line_spacing, style.font.bold = 1, False
    styles[NUMBER].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT


def _widths(table: Table) -> list[Emu]:
    """Each column gets room for its words and its figures, and what is left goes to those whose text would wrap."""
    least, most = [], []
    for place, column in enumerate(zip(table.header, *table.lines, strict=True)):
        lines = [line for cell in column for line in cell.split("\n")]
        unbroken = [word[:LONGEST_WORD] for line in lines for word in line.split()]
        unbroken += [line for cell in column[1:] for line in cell.split("\n")] * (place >= table.labels)
        least.append(PADDING + LETTER * (1 + max(map(len, unbroken), default=0)))
        most.append(max(least[-1], PADDING + LETTER * (1 + min(max(map(len, lines)), LONGEST_LINE))))
    share = min(max((TEXT_WIDTH - sum(least)) / max(sum(most) - sum(least), 1), 0), 1)
    widths = [low + share * (high - low) for low, high in zip(least, most, strict=True)]
    return [Emu(round(width * TEXT_WIDTH / sum(widths))) for width in widths]


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _append(parent: Any, tag: str, before: str = "", **attributes: str) -> Any:
    """Word insists on the order of its schema."""
    element = _element(tag, **attributes)
    parent.insert_element_before(element, *[f"w:{before}"] * bool(before))
    return element


def _rule(side: str) -> Any:
    return _element(side, val="single", sz="6", color="000000")


def _add_field(paragraph: Any, instruction: str, value: int) -> None:
    code, shown = _element("instrText"), _element("t")
    code.text, shown.text = instruction, str(value)
    begin, separate, end = (_element("fldChar", fldCharType=mark) for mark in ("begin", "separate", "end"))
    for part in begin, code, separate, shown, end:
        paragraph.add_run()._r.append(part)
