import json
import struct
import zipfile
from datetime import date, datetime, time, timedelta
from io import BytesIO

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from files_kit import notes, read_all, read_one
from hypothesis import given, settings
from hypothesis import strategies as st
from kit.made_files import zipped
from kit.needs import public_data

from pipelines.formats.readers.model import BadFile, Hints
from pipelines.formats.readers.office.values import moment_of, text_of
from pipelines.formats.readers.opening import open_file


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for place, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"s{place}")
        for row in rows:
            sheet.append(row)
    return book


def edited(data, old, new):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


@pytest.mark.parametrize("family", ["txt", "excel", "word"])
def test_the_public_files_give_their_answers(family):
    folder = public_data("files/formats")
    answers = json.loads((folder / "answers.json").read_text())
    for name in (name for name in answers if name.startswith(family)):
        for table, answer in zip(read_all(folder / name), answers[name]["tables"], strict=True):
            first = [
                json.loads(cell) if column in table.literal[0] else cell
                for column, cell in zip(table.columns, table.rows[0], strict=True)
            ]
            assert (len(table.rows), table.header, first) == (
                answer["rows"],
                answer["columns"],
                answer["first_row"],
            )
            assert answer["name"] in (None, table.name)
            assert not table.unfit


@pytest.mark.parametrize("name", ["sheet_claims_one_cell.xlsx", "web_page_named_xls.xls"])
def test_the_workbook_cases(name):
    folder = public_data("files/cases")
    expected, table = json.loads((folder / "expected.json").read_text())[name], read_one(folder / name)
    assert (table.header, table.rows) == (expected["header"], expected["rows"])


VALUES = [
    (3.0, "3", True),
    (0.1, "0.1", True),
    (1.23456789012345e19, "12345678901234500000", True),
    (False, "false", True),
    ("007", "007", False),
    (" a\nb ", " a\nb ", False),
    (date(2020, 2, 29), "2020-02-29", False),
    (date(1850, 3, 1), "1850-03-01", False),
    (time(7, 30, 0, 250000), "07:30:00.250", False),
    (timedelta(hours=30, seconds=5), "PT30H0M5S", False),
    ("#DIV/0!", "#DIV/0!", False),
    ("=A2+1", "=A2+1", False),
    (None, None, False),
]


def test_values_keep_their_meaning():
    table = read_one(saved(workbook([["n", "value"], *([n, one[0]] for n, one in enumerate(VALUES))])))
    assert [(row[1], "value" in marks) for row, marks in zip(table.rows, table.literal, strict=True)] == [
        one[1:] for one in VALUES
    ]
    assert "without a stored result" in notes(table)


def test_a_long_whole_number_keeps_its_digits():
    data = edited(saved(workbook([["id"], [4242]])), b"<v>4242<", b"<v>12345678901234567891<")
    assert read_one(data).rows == [["12345678901234567891"]]


def test_midnight_is_written_like_the_other_times():
    table = read_one(saved(workbook([["at"], [datetime(2020, 1, 1)], [datetime(2020, 1, 1, 6)]])))
    assert table.rows == [["2020-01-01T00:00:00"], ["2020-01-01T06:00:00"]]


@pytest.mark.parametrize(
    ("days", "code", "from_1904", "text"),
    [
        (1, "d/m/y", False, "1900-01-01"),
        (61.5, "d/m/y h:mm", False, "1900-03-01T12:00:00"),
        (0, "d/m/y", True, "1904-01-01"),
        (0.75, "h:mm", True, "18:00:00"),
        (-0.25, "h:mm", True, "-PT6H0M0S"),
        (1.5, "[h]:mm", False, "PT36H0M0S"),
        (1e9, "d/m/y", False, "1000000000"),
    ],
)
def test_days_since_the_start(days, code, from_1904, text):
    assert text_of(moment_of(days, code, from_1904=from_1904)) == text


@settings(max_examples=100, derandomize=True)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_comes_back_from_its_text(number):
    assert float(json.loads(text_of(number))) == number


def test_a_table_is_found_anywhere_on_its_sheet():
    rows = [
        ["Stock"],
        [],
        *[[]] * 500,
        [None, None, "item", "n"],
        [None, None, "a", 1],
        [],
        [None, None, "b", 2, "x"],
    ]
    table = read_one(saved(workbook(rows)))
    assert (table.header, table.lines) == (["item", "n", None], [504, 506])
    assert table.rows == [["a", "1", None], ["b", "2", "x"]]


def test_a_value_far_down_and_beside_the_table_is_kept():
    table = read_one(saved(workbook([["a", "b"], *[[1, 2]] * 500, [1, 2, None, "late"], [1, 2]])))
    assert (len(table.rows), table.rows[-2]) == (502, ["1", "2", None, "late"])


def test_the_header_can_be_given():
    data = saved(workbook([["a", "b"], [1, 2], [3, 4]]))
    assert (read_one(data, header=2).header, len(read_one(data, header=0).rows)) == (["1", "2"], 3)
    with pytest.raises(BadFile, match="the last row is 3"):
        read_one(data, header=9)


def test_hidden_sheets_are_read_and_empty_ones_are_not_listed():
    book = workbook([["site", "n"], ["x", 1], [None, 2]], [], [["b"], [2]])
    book["s1"].merge_cells("A2:A3")
    book["s3"].sheet_state = "hidden"
    merged, hidden = read_all(saved(book))
    assert (merged.rows, hidden.name, hidden.rows) == ([["x", "1"], [None, "2"]], "s3", [["2"]])
    assert ("merged" in notes(merged), "hidden" in notes(hidden)) == (True, True)


@pytest.mark.parametrize("spelling", [b"<c r=", b"<c  r="])
def test_a_far_cell_is_refused_and_spares_the_other_sheets(spelling):
    book = workbook([["a"], [1]], [["b"], [2]])
    book["s1"]["XFD1048576"] = 1
    with open_file(edited(saved(book), b"<c r=", spelling), Hints()) as (far, near):
        assert near.columns == ["b"]
        with pytest.raises(BadFile, match=r"row 1,048,576 and column 16,384.* 8,388,608 cells"):
            far.batches()


def test_what_unpacks_too_far_is_refused():
    with pytest.raises(BadFile, match="more than 1 MiB"):
        read_all(
            edited(saved(workbook([["a"]])), b"<sheetData>", b" " * 2**21 + b"<sheetData>"),
            max_unpacked=2**20,
        )


def test_a_damaged_file_is_refused():
    data = saved(workbook([["a"], [1]]))
    for broken in (
        data[:-200],
        edited(data, b"</sheetData>", b"<"),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + b"\0" * 600,
    ):
        with pytest.raises(BadFile, match="damaged"):
            read_all(broken)


def test_an_old_sheet_keeps_its_errors():
    def record(code, data):
        return struct.pack("<2H", code, len(data)) + data

    def cell(code, row, data):
        return record(code, struct.pack("<2H3x", row, 0) + data)

    cells = (
        cell(4, 0, b"\x01a")
        + cell(3, 1, struct.pack("<d", 2))
        + cell(5, 2, b"\x07\x01")
        + cell(5, 3, b"\x01\x00")
    )
    table = read_one(record(9, b"\x02\x00\x10\x00") + cells + record(10, b""))
    assert (table.header, table.rows) == (["a"], [["2"], ["#DIV/0!"], ["true"]])


def test_a_circle_of_sectors_is_refused():
    head = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H6x", 62, 3, 0xFFFE, 9, 6)
    head += struct.pack("<10i", 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0).ljust(512 - len(head), b"\xff")
    links = struct.pack("<2i", -3, 1).ljust(512, b"\xff")
    with pytest.raises(BadFile, match="circle"):
        read_all(head + links + bytes(512))


def test_a_password_is_named_as_the_cause():
    plain = public_data("files/formats/excel/temperatures_1904.xls").read_bytes()
    # An encrypted workbook has this record in place of the one that opens its interface.
    with pytest.raises(BadFile, match="password"):
        read_all(plain.replace(b"\xe1\x00\x02\x00", b"\x2f\x00\x02\x00", 1))


def test_a_plain_zip_is_no_workbook():
    assert read_one(zipped({"xl/a.csv": "a,b\n1,2\n"})).rows == [["1", "2"]]


def open_document(rows):
    spaces = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"'
        for one in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row{repeats}>{cells}</table:table-row>" for repeats, cells in rows)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def test_an_open_document_workbook():
    word = '<table:table-cell office:value-type="string"><text:p>a</text:p></table:table-cell>'
    number = (
        '<table:table-cell office:value-type="float" office:value="2" table:number-columns-repeated="{}"/>'
    )
    rows = [("", word), (' table:number-rows-repeated="2"', number.format(1))]
    assert read_one(open_document(rows)).rows == [["2"], ["2"]]
    with pytest.raises(BadFile, match="cells"):
        read_all(open_document([(' table:number-rows-repeated="999999"', number.format(9999))]))


def test_an_xml_workbook():
    def cell(kind, text, more=""):
        return f'<Cell {more}><Data ss:Type="{kind}">{text}</Data></Cell>'

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    header = "".join(cell("String", name) for name in "abc")
    row = cell("Number", "1.50") + cell("DateTime", "2020-01-02T00:00:00.000", 'ss:Index="3"')
    table = read_one(
        f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="s"><Table>'
        f'<Row>{header}</Row><Row ss:Index="4">{row}</Row></Table></Worksheet></Workbook>',
        "a.xls",
    )
    assert (table.header, table.rows, table.lines) == (["a", "b", "c"], [["1.5", None, "2020-01-02"]], [4])


def test_a_word_table_keeps_insertions_fields_and_places():
    document = docx.Document()
    table = document.add_table(4, 3)
    table.cell(0, 0).merge(table.cell(0, 2)).text = "Stock"
    for cell, text in zip(
        table.rows[1].cells + table.rows[3].cells, ["a", "b", "c", "", "5", "6"], strict=True
    ):
        cell.text = text
    for cell, run in zip(
        table.rows[2].cells,
        (
            "<w:ins {}><w:r><w:t>1</w:t></w:r></w:ins>",
            "<w:del {}><w:r><w:delText>2</w:delText></w:r></w:del>",
            "<w:sdt {}><w:sdtContent><w:r><w:t>3</w:t></w:r></w:sdtContent></w:sdt>",
        ),
        strict=True,
    ):
        cell.paragraphs[0]._p.append(parse_xml(run.format(nsdecls("w"))))
    last = table.rows[3]._tr
    last.replace(last.tc_lst[0], parse_xml(f'<w:trPr {nsdecls("w")}><w:gridBefore w:val="1"/></w:trPr>'))
    data = saved(document)
    assert (read_one(data).header, read_one(data).rows) == (["a", "b", "c"], [["1", "", "3"], ["", "5", "6"]])
    with pytest.raises(BadFile, match="cells"):
        read_all(edited(data, b'gridSpan w:val="3"', b'gridSpan w:val="999999999"'))


def test_a_document_without_a_table_says_so():
    with pytest.raises(BadFile, match="holds no table"):
        read_all(saved(docx.Document()))
    with pytest.raises(BadFile, match="without a table"):
        read_all("<!DOCTYPE html><p>Please log in, then retry.", "a.xls")


def test_a_page_gives_its_tables_without_their_frames():
    page = (
        '<meta charset="windows-1251"><table><tr><td><table><tr><th colspan=3>Wind'
        "<tr><th rowspan=2>Site<th colspan=2>Speed<tr><th>low<th>high"
        "<tr><td rowspan=2>Омск<td>01<td>2<tr><td>3<td></table></table>"
    )
    table = read_one(page.encode("cp1251"), "a.doc")
    assert table.header == ["Site", "Speed low", "Speed high"]
    assert (table.rows, table.remarks.counts["title"]) == ([["Омск", "01", "2"], ["Омск", "3", ""]], 1)


def test_huge_spans_in_a_page_are_refused(monkeypatch):
    monkeypatch.setattr("pipelines.formats.pages.html_tables.MAX_CELLS", 5000)
    with pytest.raises(BadFile, match="5,000 cells"):
        read_all("<html><table><tr><td colspan=1000 rowspan=0>a" + "<tr><td>b" * 9)
