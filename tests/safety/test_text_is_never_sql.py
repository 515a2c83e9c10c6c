from kit.site import Reply

TEXT = "'); DROP TABLE a; -- %s :x ? \\"


def test_what_a_server_says_is_kept_as_text_in_the_bookkeeping(any_harvest, site):
    rows = [{"id": 1, "n": TEXT, TEXT: 0}, {"id": TEXT, "n": 1}, *({"id": n, "n": n} for n in range(2, 9))]
    answers = {None: {"items": rows, "cursor": TEXT}, TEXT: Reply(TEXT, 403)}
    site["/data"] = lambda asked: answers[asked.query.get("at")]
    any_harvest.source(
        "a",
        f"url: {site.url}/data\nrows: items\nnext: {{param: at, from: cursor}}\n"
        "columns: {id: {type: int}, n: {type: int}}\nkey: [id]",
    )
    any_harvest.crawl("a", exits=1)
    assert any_harvest.column("SELECT id FROM a ORDER BY id") == list(range(1, 9))
    assert [TEXT in row for row in any_harvest.rows("SELECT * FROM gleanery_changes")] == [True]
    assert "DROP TABLE a" in any_harvest.column("SELECT raw FROM gleanery_removed")[0]
    assert any_harvest.column("SELECT problem FROM gleanery_missing_spans")[0].endswith(TEXT)
