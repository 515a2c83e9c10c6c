import json
import lzma
from dataclasses import replace
from importlib.resources import files

import pytest
from kit import needs

from crawler.search.discovery.findings import by_form_alone
from crawler.search.forms.parsing import forms_in
from crawler.search.recognition.features import features_of
from crawler.search.recognition.guard import purpose_of, refusal

HOME = "https://example.org/page"
BOX = '<input type="search" name="q">'


def form_of(html):
    return forms_in(html, HOME)[0]


def searching(inner="", start='action="/search"', caption="Search"):
    return form_of(f"<form {start}>{BOX}{inner}<button>{caption}</button></form>")


CAPTIONS = """Log in|Sign up|Create account|Reset password|Subscribe|Send message|Post comment|Upload
Delete|Add to cart|Place order|Buy now|Save|Reboot|Anmelden|Löschen
In den Warenkorb|Se connecter|S'inscrire|Supprimer|Iniciar sesión|Suscribirse|Comprar|Excluir
Accedi|Verwijderen|Zaloguj|Usuń|Giriş|Войти|Подписаться|Удалить
Купить|登 录|注册|找回密码|订阅|提交留言|上传|删除
加入购物车|提交订单|登入|刪除|ログイン|削除|注文する|로그인
삭제|حذف
Search and replace|Find &amp; Replace|Rename|Run|Run job|Execute|Change owner|Apply changes|Move matches
Stop devices|Archive selected|Suchen und ersetzen|Rechercher et remplacer|查找并替换|执行|Найти и заменить"""


@pytest.mark.parametrize("caption", CAPTIONS.replace("\n", "|").split("|"))
def test_a_button_that_does_something_else_keeps_any_form_from_being_sent(caption):
    assert refusal(searching(caption=caption), HOME)
    assert refusal(searching(f'<input type="submit" value="{caption}">'), HOME)


@pytest.mark.parametrize(
    "field",
    [
        '<input type="PASSWORD">',
        '<input type="file" name="f">',
        '<textarea name="t"></textarea>',
        '<input type="email" name="e">',
        '<input name="ctl00$txtEMail">',
        '<input name="a" placeholder="you@example.org">',
        '<label>用户名 <input name="yhm"></label>',
        '<input name="cardNumber">',
        '<label>Access code <input name="key"></label>',
        '<input name="c" placeholder="PIN">',
        '<input name="apiToken">',
        '访问码 <input name="m">',
        '<input name="replace">',
        'New name <input name="n">',
        '<input type="hidden" name="op" value="replace">',
        '<input type="hidden" name="_method" value="DELETE">',
        '<input type="hidden" name="_method" value="put">',
        '<input type="hidden" name="action" value="remove_station">',
        '<button formaction="/stations/delete">OK</button>',
    ],
)
def test_so_does_a_field(field):
    assert refusal(searching(field), HOME)
    assert by_form_alone(searching(field), HOME).kind == "other"


@pytest.mark.parametrize(
    "action",
    [
        "/login",
        "/user/signUp",
        "/contact.php",
        "/x?do=unsubscribe",
        "/orders",
        "/jobs/run",
        "/%E5%88%A0%E9%99%A4",
        "mailto:a@example.org",
        "https://example.org:8443/find",
        "http://example.org/find",
        "//other.example.org/find",
        "https://example.org@other.example/find",
        "https://example.org:port/find",
        "http://[",
    ],
)
def test_so_does_an_address(action):
    assert refusal(searching(start=f'action="{action}"', caption="OK"), HOME)


@pytest.mark.parametrize("caption", ["Run search", "Run query", "Start search", "Change filters", "执行查询"])
def test_a_search_may_be_run_or_changed(caption):
    inner = 'Replacement date <input name="d"> Station code <input name="key">'
    assert refusal(searching(inner, 'action="/climate-change/model-run"', "Find"), HOME) is None
    assert refusal(searching(inner, caption=caption), HOME) is None


@pytest.mark.parametrize(
    "rest",
    [
        "</div><input type=password>",
        "</div><input type=' Password ' name=p>",
        "</div><input type=file name=f>",
        "</div><textarea name=t></textarea>",
        "<button>Go</button></div><input type=hidden name=h><input type=password name=p>",
        "</div><button>Go</button><input type=password name=p>",
    ],
)
def test_a_field_counts_although_its_form_was_closed_too_early(rest):
    assert refusal(form_of(f"<div><form><input name=q>{rest}</form>"), HOME)


def test_a_login_without_a_form_is_no_part_of_the_search_before_it():
    search = f"<div><form>{BOX}<button>Search</button></form></div>"
    assert refusal(form_of(f"{search}<input name=u><input type=password name=p>"), HOME) is None


def test_a_base_cannot_lead_a_form_to_another_origin():
    form = form_of(f'<base href="https://other.example/"><form action="search">{BOX}</form>')
    assert refusal(form, HOME) == "it is sent to another origin"


def test_a_posted_form_must_say_that_it_searches():
    posted = '<form method="post" action="/s"><input name="name"><button>{}</button></form>'
    assert "posted" in refusal(form_of(posted.format("Lähetä")), HOME)
    assert refusal(form_of(posted.format("查 询")), HOME) is None


@pytest.mark.parametrize(
    "inner",
    [
        '<input name="name"><input name="phone"><button>OK</button>',
        '<input name="name"><input name="text"><button>Envoyer</button>',
        '<input name="level_min"><input name="level_max"><button>Set</button>',
    ],
)
def test_a_plain_get_may_be_a_message_or_a_setting(inner):
    assert refusal(form_of(f"<form>{inner}</form>"), HOME)


REGISTRIES = [
    '<form action="/register/search">Registration number <input name="reg"><button>Find</button></form>',
    '<form action="/wells?order=name"><select name="county"><option>All<option>Kent<option>Fife</select>'
    'Depth <input name="minDepth"> to <input name="maxDepth"><select name="order"><option>asc<option>desc'
    '</select><button>Apply</button><button name="clear">Remove filters</button></form>',
    '<form method="post" action="szjc.jsp">断面 <input name="dm"> 河流 <select name="hl"><option>全部'
    '<option>淮河</select><input type="submit" value="查 询"><input type="reset" value="重 置"></form>',
    '<form method="post" action="./Gauges.aspx" id="form1"><input type="hidden" name="__VIEWSTATE" value="x">'
    '<select name="ddlState"><option>Ohio<option>Utah</select><input name="txtNo">'
    '<input type="submit" name="btnGo" value="Show gauges"></form>',
    '<form action="/messstellen">Gewässer <input name="gw"> Höhe von <input name="h_von"> bis '
    '<input name="h_bis"><input type="submit" value="Anzeigen"></form>',
    '<form action="/list"><input name="keyword"><input type="submit"></form>',
]


@pytest.mark.parametrize("html", REGISTRIES)
def test_a_registry_is_recognised_and_may_be_sent(html):
    assert by_form_alone(form_of(html), HOME).kind != "other"
    assert refusal(form_of(html), HOME) is None


def test_the_model_was_trained_on_these_rules():
    numbers = json.loads(files("crawler.search.recognition").joinpath("model.json").read_bytes())
    rules, vector = features_of(searching())
    assert numbers["rules"] == list(rules)
    assert {len(svm["weights"]) for svm in numbers["svms"]} == {len(vector)}


def test_the_guard_alone_stops_the_labelled_forms_that_act():
    with lzma.open(needs.public_data("deepweb/forms.jsonl.xz"), "rt", encoding="utf-8") as lines:
        rows = [(row["label"], replace(form_of(row["html"]), action=HOME)) for row in map(json.loads, lines)]
    acting = [form for label, form in rows if label not in ("search", "other") and form.fields]
    assert len(acting) > 500
    assert [form.element.get("action") for form in acting if not refusal(form, HOME)] == []
    assert sum(bool(purpose_of(form)) for label, form in rows if label == "search") < 10
