"""From a form's markup to what is sent for a query."""

from urllib.parse import urlencode

import pytest

from crawler.search.forms.parsing import forms_in, forms_of
from crawler.search.forms.roles import roles_of
from crawler.search.forms.sending import call_for, can_write, pairs_of
from crawler.search.model import Query
from crawler.search.recognition.choosing import chosen_form
from crawler.walks.calls import Call
from pipelines.errors import PageError, SourceError
from pipelines.formats.pages.html_tree import parse
from pipelines.source.folder import Folder
from pipelines.source.load import checked
from pipelines.source.search import Search

URL = "http://registry.test/find/"


def form_of(markup, attributes="", encoding="utf-8"):
    return forms_in(f"<form {attributes}>{markup}</form>", URL, encoding)[0]


def roles(markup, **search):
    return roles_of(form_of(markup), Search.model_validate({"limit": "100", **search}))


def sent(markup, query=None, **search):
    found = roles(markup, **search)
    return urlencode(pairs_of(form_of(markup), {**found.blank, **found.values(query or Query())}))


def select(name, *options):
    pairs = (option if isinstance(option, tuple) else (option, option) for option in options)
    return f"<select name={name}>{''.join(f'<option value={v!r}>{t}' for v, t in pairs)}</select>"


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        ("<input name=minElev><input name=maxElev>", "int"),
        ("<input name=lo><input name=hi>", "int"),
        ("<input name=startdate><input name=enddate>", "date"),
        (
            "<input name='f[depth][from]' type=number step=0.1><input name='f[depth][to]' type=number>",
            "float",
        ),
        ("<input name=d1 type=date><input name=d2 type=date>", "date"),
        ("代码：<input name=a> 至 <input name=b>", "int"),
        ("起始日期<input name=a> 截止日期<input name=b>", "date"),
        ("<input name=a placeholder=Min><input name=b placeholder=Max>", "int"),
        ("Height <input name=a> – <input name=b>", "int"),
        (select("year_from", *range(2001, 2009)) + select("year_to", *range(2001, 2009)), "int"),
    ],
)
def test_a_range_is_known_by_its_names_or_labels(markup, kind):
    interface, (low, high) = roles(f"<input name=q>{markup}").interface, form_of(markup).fields
    assert [(span.low, span.high, span.kind) for span in interface.ranges.values()] == [
        (low.name, high.name, kind)
    ]
    assert (interface.keywords, interface.categories) == (("q",), {})


@pytest.mark.parametrize(
    "markup",
    [
        "<input name=address1><input name=address2>",
        "<input name=first_name><input name=last_name>",
        "From airport <input name=from> To airport <input name=to>",
        "<input name=town><input name=photo>",
    ],
)
def test_other_neighbours_are_no_range(markup):
    assert not roles(markup).interface.ranges


@pytest.mark.parametrize("anything", [("", "--"), ("0", "All regions"), ("-1", "全部"), ("x", "请选择省份")])
def test_the_option_for_all_leaves_a_category_open(anything):
    markup = select("region", anything, ("7", "Allier"), ("9", "Var")).replace("'9'", "'9' selected")
    assert roles(markup).interface.categories == {"region": ("7", "9")}
    assert not roles(markup).interface.required
    assert sent(markup) == f"region={anything[0]}"


def test_a_list_that_cannot_be_left_open_is_always_gone_through():
    interface = roles(select("region", "Allier", "Var"), categories=[]).interface
    assert (interface.categories, interface.required) == ({"region": ("Allier", "Var")}, {"region"})


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<input name=q value='Type a name'>", "q="),
        ("<input type=date name=from value=2024-05-01><input type=date name=to>", "from=&to="),
        (select("y1", 2001, 2002, 2003) + select("y2", 2001, 2002, 2003), "y1=2001&y2=2003"),
        (select("per_page", 10, 50, 100, 500), "per_page=100"),
        (
            select("sort", "height", "age") + select("dir", ("a", "Ascending"), ("d", "Descending")),
            "sort=height&dir=a",
        ),
        (
            "<input type=checkbox name=a checked> Active only <input type=checkbox name=b> Include closed",
            "b=on",
        ),
        ("<input type=checkbox name=k value=a checked><input type=checkbox name=k value=b>", "k=a&k=b"),
        (
            "<input type=hidden name=t value=1><input name=x disabled><input name=r readonly value=2>",
            "t=1&r=2",
        ),
        ("<button name=do value=clear>Clear</button><button name=do value=go>Search</button>", "do=go"),
        ("<input type=image name=go>", "go.x=1&go.y=1"),
    ],
)
def test_an_open_query_hides_no_rows(markup, expected):
    assert sent(markup) == expected
    assert not roles(markup).interface.required


def test_named_fields_win_and_a_date_is_written_as_the_field_shows():
    markup = "<input name=q><input name=who><input name=a placeholder=dd/mm/yyyy><input name=b>"
    search = {"keyword": "who", "ranges": ["a", "b"], "fixed": {"kind": "Buoy"}}
    query = Query("x").with_range("a", "2024-01-31", None)
    markup += select("kind", ("1", "Mast"), ("2", "Buoy"))
    assert sent(markup, query, **search) == "q=&who=x&a=31%2F01%2F2024&b=&kind=2"


@pytest.mark.parametrize(
    ("search", "said"),
    [
        ({"keyword": "name"}, 'no field "name" for `search.keyword`. Its fields are: q, kind.'),
        ({"categories": "q"}, "has no options. The fields that have: kind."),
        ({"fixed": {"kind": "Boy"}}, 'Did you mean "Buoy"?'),
    ],
)
def test_a_wrong_name_is_answered_with_the_real_ones(search, said):
    with pytest.raises(PageError) as raised:
        roles("<input name=q>" + select("kind", "Mast", "Buoy"), **search)
    assert said in str(raised.value)


def test_a_query_is_sent_in_the_encoding_of_the_page():
    form = form_of("<input name=q>", "action='list?old=1#top'", "gb2312")
    assert call_for(form, {"q": ["山𠮷"]}, Call(form.action, URL)).url == f"{URL}list?q=%C9%BD%26%23134071%3B"
    assert can_write(form, "山镕") and not can_write(form, "𠮷")


def test_a_form_keeps_the_fields_after_a_cell_that_closed_too_early():
    cells = "<form action=/b></td><td>Name <input name=q></td><td><input type=submit></form><input name=z>"
    (form,) = forms_in(f"<table><tr><td>{cells}</td></tr></table>", URL)
    assert [(field.name, field.label) for field in form.fields] == [("q", "Name")]
    (login,) = forms_in("<div><form><input name=u></div><input type=password name=p></form>", URL)
    assert [field.kind for field in login.fields] == ["text", "password"]


LOGIN = "<form id=in method=post><input name=user><input type=password name=pw><button>Log in</button></form>"
CONTACT = (
    "<form id=say method=post><input name=name><textarea name=text></textarea><button>Send</button></form>"
)
BOX = "<form action=/s><input name=s placeholder='Search this site'><button>Search</button></form>"
FIND = "<form id=find action=/r><input name=kw><button>Search</button></form>"


def chosen(page, **search):
    source, _ = checked({"url": URL, "search": {"limit": "9", **search}, "columns": ["name"]})
    root = parse(page)
    return chosen_form(root, forms_of(root, URL), source).element.get("id")


@pytest.mark.parametrize(
    "page", [LOGIN + BOX + FIND + CONTACT, FIND + BOX, FIND + f"<footer>{FIND[:6]}{FIND[14:]}"]
)
def test_the_form_of_the_database_is_chosen(page):
    assert chosen(page) == "find"


@pytest.mark.parametrize("search", [{}, {"form": "#in"}, {"form": "#say"}, {"keyword": "user"}])
def test_a_login_or_contact_form_is_never_chosen(search):
    with pytest.raises(PageError, match="none was sent"):
        chosen(LOGIN + CONTACT, **search)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("search: {form: '#a'}", "search.limit: is missing"),
        ("search: {limit: 9, keywords: q}", 'Did you mean "keyword"?'),
        ("search: {limit: 9, ranges: [a, b, c]}", "the two fields of each range"),
        ("search: {limit: 9, coverage: 0.9}", "like 99%"),
        ("search: {limit: 9, keyword: q, fixed: {q: x}}", "in `keyword` already"),
        ("search: {limit: 9, graph: statoins}", 'Did you mean "stations"?'),
        ("search: {limit: 9, graph: saved.json}", "there is no file saved.json"),
        ("search: {limit: 9}\nmethod: POST", "does not go with `search`"),
        ("search: {limit: 9}\nparts: [{rows: a}]", "does not go with `search`"),
    ],
)
def test_mistakes_in_the_search_key(harvest, keys, said):
    harvest.source("stations", f"url: {URL}\ncolumns: [name]\n{keys}")
    with pytest.raises(SourceError) as raised:
        Folder(harvest.path).load("stations")
    assert said in str(raised.value)
