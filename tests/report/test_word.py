import io
import zipfile

import docx

from lesionflow.report.blocks import Section, Table
from lesionflow.report.word import word_bytes

MARKUP = '</w:t><w:fldSimple w:instr="DATE"/> &amp; 良性'


def written(text):
    results = Section(text, [text], [Table(text, [text, "n"], [[text, "1"]], note=text)], remarks=[text])
    return word_bytes(text, [text], Section("Methods"), [results], Section("Checklists"))


def test_markup_stays_text_and_control_characters_become_spaces():
    document = docx.Document(io.BytesIO(written(f"a\x00b\x0b{MARKUP}")))
    text = f"a b {MARKUP}"
    assert [paragraph.text for paragraph in document.paragraphs] == [
        *(text, text, "Methods", "Results"),
        *(text, text, text, f"Table 1. {text}", text, "Checklists"),
    ]
    assert document.tables[0].cell(1, 0).text == document.core_properties.title == text
    assert document.element.xpath("//w:fldSimple") == []


def test_the_file_holds_no_time_and_no_author():
    with zipfile.ZipFile(io.BytesIO(written("x"))) as file:
        assert {entry.date_time for entry in file.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        assert not any(word in file.read("docProps/core.xml") for word in (b"created", b"modified", b"creator"))
