import pytest

from crawler.search.asking.no_rows import Interpreter, Meaning, wording_of

LAYOUT = "<nav><a>Log in</a></nav>{}<footer>Report an error</footer>"


def meaning(main, keyword="x", *, has_empty_list=False):
    judge = Interpreter([])
    judge.note_usual(wording_of(LAYOUT.format("")))
    page = main if main.startswith("{") else LAYOUT.format(f"<p>{main}</p>")
    return judge.meaning(wording_of(page), [keyword], has_empty_list=has_empty_list)


SAYINGS = {
    Meaning.NOTHING: [
        "No stations found.",
        "Found <b>0</b> results",
        "Your search did not match any device. Please enter another name.",
        "没有找到符合条件的记录",
        "共 0 条",
        '{"total": 0, "error": null}',
    ],
    Meaning.TOO_MANY: ["Too many results: please narrow your search.", "查询结果过多"],
    Meaning.REFUSED: ["Error: enter at least 2 characters", "请输入关键词"],
    Meaning.FAULT: [
        "Please enter the captcha",
        "Too many requests. No results are shown.",
        "No data: the query timed out",
        "系统繁忙，暂无数据",
        "<input type=password>",
        '{"code": 500, "data": []}',
        '{"success": false, "total": 0}',
    ],
    Meaning.UNSURE: [
        "",
        "10 results",
        "1,000 results",
        "共 20 条",
        "<i hidden>No results</i>",
        "Ei tuloksia",
    ],
}


@pytest.mark.parametrize(("meant", "said"), [(meant, said) for meant in SAYINGS for said in SAYINGS[meant]])
def test_what_a_page_says(meant, said):
    assert meaning(said) is meant


def test_a_repeated_keyword_is_not_the_site_s_own_word():
    assert meaning('No results for "error"', "error") is Meaning.NOTHING
    assert meaning("Database error: no results", "error") is Meaning.FAULT


def test_an_empty_table_is_no_answer_beside_an_error_or_rows_of_another_kind():
    assert meaning("", has_empty_list=True) is Meaning.NOTHING
    assert meaning("The query failed.", has_empty_list=True) is Meaning.FAULT
    assert meaning("<li>Oslo</li>" * 20, has_empty_list=True) is Meaning.UNSURE
