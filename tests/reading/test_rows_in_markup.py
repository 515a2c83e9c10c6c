import pytest
from reading_kit import preview, read

COLUMNS = "columns: {id: {from: Id}, v: {from: Value, type: float}}"
ROWS = [("a", 1.5), ("b", 2.5)]


def tr(*cells, tag="td"):
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


HEAD, A, B = tr("Id", "Value", tag="th"), tr("a", 1.5), tr("b", 2.5)
TABLE = f"<table>{HEAD}{A}{B}</table>"
TABLES = {
    "plain": TABLE,
    "sections": f"<table><thead>{HEAD}</thead><tbody>{A}</tbody><tbody>{B}</tbody></table>",
    "td header": f"<table>{tr('<b>Id</b>', ' Value ')}{A}{B}</table>",
    "title row": f"<table><tr><th colspan=2>Levels</th></tr>{HEAD}{A}{B}</table>",
    "title outside a row": f"<table><th colspan=2>Levels</th>{tr('Id', 'Value')}{A}{B}</table>",
    "units row": f"<table>{HEAD}{tr('', 'm', tag='th')}{A}{B}</table>",
    "sub-headings": "<table><tr><td rowspan=2>Id<td rowspan=2>Value<td colspan=2>Wind"
    f"{tr('Min', 'Max')}{tr('a', 1.5, 0, 0)}{tr('b', 2.5, 0, 0)}</table>",
    "row headings": f"<table>{HEAD}<tr><th>a<td>1.5<tr><th>b<td>2.5</table>",
    "unclosed tags": "<table><tr><td>Id<td>Value<tr><td><font>a<td>1.5<tr><td>b<td>2.5",
    "unclosed thead": f"<table><thead>{HEAD}{A}{B}</table>",
    "in a layout table": f"<table><tr><td>Menu</td><td><table><tr><td>{TABLE}</table></table>",
    "among others": f"<table>{tr('Id', 'Owner')}{tr('x', 'y')}</table>{TABLE}",
    "split in two": f"<table>{HEAD}{A}</table><table>{HEAD}{B}</table>",
    "header in a table of its own": f"<table>{HEAD}</table><table>{A}{B}</table>",
    "repeated header": f"<table>{HEAD}{A}{HEAD}{tr('', '&nbsp;')}{B}</table>",
    "header in another order": f"<table>{HEAD}{A}{tr('Value', 'Id')}{tr(2.5, 'b')}</table>",
    "hidden sort key": f"<table>{HEAD}{tr('a', '<span style=display:none>9</span>1.5')}{B}</table>",
    "corrected value": f"<table>{HEAD}{tr('a', '<s>9</s>1.5')}{B}</table>",
    "script and comment": f"<table>{HEAD}{tr('a', '1.<!-- 9 -->5<script>9</script>')}{B}</table>",
    "table in a cell": f"<table>{HEAD}{tr('a', f'<table>{tr(1.5)}</table>')}{B}</table>",
    "after the end": f"<html><body><p>Levels</p></body></html>{TABLE}",
    "a form around the rows": f"<table>{HEAD}<form>{A}{B}</form></table>",
}


@pytest.mark.parametrize("how", TABLES)
def test_a_table_as_sites_write_it(harvest, how):
    assert read(harvest, f"rows: table\n{COLUMNS}", TABLES[how]) == ROWS


@pytest.mark.parametrize("rows", ["null", "'#d'", "table#d tr", "'#d > tbody > tr'", "'#d tbody'"])
def test_ways_to_point_at_a_table(harvest, rows):
    body = f"<html><div>{TABLE.replace('<table>', '<table id=d>')}</div></html>"
    assert read(harvest, f"rows: {rows}\n{COLUMNS}", body) == ROWS


def test_spans_are_unfolded_and_headers_stacked(harvest):
    body = """<table><tr><th rowspan=2>Site<th colspan=2>Wind<tr><th>Min<th>Max
        <tr><td rowspan=2>a<td>1<td>2<tr><td colspan=2>3<tr><td>b<td>4<td>5</table>"""
    keys = "columns: {Site: , low: {from: Wind Min}, high: {from: Wind Max}}"
    assert read(harvest, keys, body) == [("a", "1", "2"), ("a", "3", "3"), ("b", "4", "5")]


def test_names_for_a_table_without_a_header(harvest):
    body = f"<table>{HEAD}</table><table>{A}{B}</table>"
    assert read(harvest, f"rows: table + table\nnames: [Id, Value]\n{COLUMNS}", body) == ROWS


@pytest.mark.parametrize("rows", ["table", "tr", "tbody tr"])
def test_cells_by_selector(harvest, rows):
    columns = "columns: {id: {from: 'td:first-child'}, v: {from: 'td:nth-child(2)', type: float}}"
    assert read(harvest, f"rows: {rows}\n{columns}", TABLE) == ROWS


@pytest.mark.parametrize("field", ["Flow (m3/s)", "Flow (m³/s)", "Flow (m³*"])
def test_a_header_with_a_power(harvest, field):
    body = "<table><tr><th>Flow<br>(m<sup>3</sup>/s)<tr><td>2</table>"
    assert read(harvest, f"columns: {{v: {{from: {field}}}}}", body) == [("2",)]


def test_a_selector_looks_inside_the_row_before_at_it(harvest):
    keys = "rows: .card\ncolumns: {inner: {from: div}, all: {from: .card}}"
    assert read(harvest, keys, "<div class=card>A <div>2</div></div>") == [("2", "A 2")]


def test_footers_and_banners_are_kept_aside(harvest):
    body = f"<table>{HEAD}{A}<tr><td colspan=2>7 March</tr>{B}<tfoot>{tr('Sum', 4)}</tfoot></table>"
    found = preview(harvest, COLUMNS, body)
    assert (found.rows.drop("_flags").rows(), found.rejected.height) == (ROWS, 2)


def test_a_footnote_mark_does_not_become_a_digit(harvest):
    found = preview(harvest, COLUMNS, f"<table>{HEAD}{tr('a', '12<sup>1</sup>')}{B}</table>")
    assert found.rows.row(0) == ("a", None, "v:unreadable")


def test_one_row_for_each_element(harvest):
    keys = """
        rows: .card
        columns:
          id: {from: '::attr(data-id)'}
          temp: {from: .temp}
          own: {from: '.temp::text'}
          link: {from: 'a::attr(href)'}
          room: {from: ../h2}
          site: {from: /h1}
    """
    card = "<div class=card data-id={0}><span class=temp> 2{0} <i>°C</i></span><a href=/{0}>more</a></div>"
    body = f"<h1>Home</h1><div><h2>Hall</h2>{card.format(1)}</div><div><h2>Loft</h2>{card.format(2)}</div>"
    assert read(harvest, keys, body) == [
        ("1", "21 °C", "21", "/1", "Hall", "Home"),
        ("2", "22 °C", "22", "/2", "Loft", "Home"),
    ]


def test_a_page_that_scripts_build_suggests_the_browser(harvest):
    assert "render: true" in preview(harvest, COLUMNS, "<html><script>build()</script></html>").problem


XML = """<?xml version="1.0"?>
<w:log xmlns:w="urn:w" xmlns="urn:d" xmlns:x="urn:x"><source>roof</source>
  <site code="007"><name>North &amp; East</name>
    <obs x:id="a"><v unit="m"> 1.5 </v><p n="wind speed">3</p></obs>
    <obs x:id="b"><v unit="m"><![CDATA[2.5]]></v><p n="wind speed">4</p></obs>
  </site></w:log>"""


@pytest.mark.parametrize(
    "rows", ["//obs", ".//obs", "site/obs", "log/site/obs", "/w:log/site/obs", "//obs[v]"]
)
def test_xml_rows_are_found_whatever_the_namespaces(harvest, rows):
    assert read(harvest, f"rows: {rows}\ncolumns: {{id: , v: {{type: float}}}}", XML) == ROWS


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("@id", "a"),
        ("@x:id", "a"),
        ("v/text()", "1.5"),
        ("v/@unit", "m"),
        ("../@code", "007"),
        ("../code", "007"),
        ("../name", "North & East"),
        ("/log/source", "roof"),
        ("/source", "roof"),
        ('p[@n="wind speed"]', "3"),
        ("count(p)", "1"),
    ],
)
def test_xml_fields(harvest, field, value):
    assert read(harvest, f"rows: //obs\ncolumns: {{x: {{from: '{field}'}}}}", XML)[0] == (value,)


PIVOT = "rows: //obs\npivot: {list: p, name: '@n', value: .}\n"


def test_xml_pairs_become_fields(harvest):
    columns = "columns: {id: , wind speed: , dew point: {optional: true}}"
    assert read(harvest, PIVOT + columns, XML) == [("a", "3", None), ("b", "4", None)]


def test_an_xml_pair_with_two_values_rejects_its_row(harvest):
    body = "<log><obs><p n='t'>1</p><p n='t'>2</p></obs><obs><p n='t'>3</p></obs></log>"
    found = preview(harvest, PIVOT + "columns: [t]", body)
    assert (found.rows["t"].to_list(), found.rejected["place"].to_list()) == (["3"], [1])


def test_xml_in_its_declared_encoding(harvest):
    body = '<?xml version="1.0" encoding="ISO-8859-2"?><log><obs id="Łódź"/></log>'.encode("iso-8859-2")
    assert read(harvest, "rows: obs\ncolumns: [id]", body) == [("Łódź",)]


def test_xml_without_items_is_no_problem(harvest):
    assert read(harvest, "rows: /log/obs\ncolumns: [id]", "<log/>") == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<log><obs id='a'/><obs", "not valid XML"),
        ("<log><obss id='a'/></log>", 'Did you mean "obss"?'),
        ("<error>No such station</error>", "No such station"),
        ("", "empty"),
    ],
)
def test_xml_without_its_rows_names_the_cause(harvest, body, cause):
    assert cause in preview(harvest, "rows: //obs\ncolumns: [id]", body).problem
