"""A query that is answered by a redirect: to its only match, to "nothing found", or to a login."""

import polars as pl
import pytest
from kit.site import Reply
from search.form_site import NEIGHBOURS, FormSite
from search.harvest_kit import PROVED, QUICK, crawl, stations

from crawler.search.asking.jumps import ShownRows
from crawler.search.asking.no_rows import Wording
from crawler.search.model import Answer


def to(place):
    return Reply("", 302, {"Location": place})


def jumping(site, frame, says="", **options):
    form = FormSite(site, frame, **options)
    for row in frame.rows():
        site[f"/item/{row[0]}"] = form.page("".join(f"<p>{cell}</p>" for cell in (*row, says)))
    site["/none"] = form.page("<p>Nothing found.</p>")

    def jump(sent):
        found = form._matches(sent, list(sent.items()))
        return None if len(found) > 1 else to(f"/item/{frame['id'][found[0]]}" if len(found) else "/none")

    form.fault = jump
    return form


@pytest.mark.parametrize(("lone", "says"), [(0, ""), (-1, ""), (-1, "No data for today")])
def test_a_jump_rules_out_a_proof_unless_its_row_is_known(harvest, site, lone, says):
    regions = [f"zone {'abcd'[at % 4]}" for at in range(30)]
    regions[lone] = "zone x"
    frame = stations(30).with_columns(region=pl.Series(regions))
    form = jumping(site, frame, says, limit=10, keyword=None, categories=["region"])
    done = crawl(harvest, form, more=QUICK)
    said = done.stdout + done.stderr
    assert harvest.column("SELECT count(*) FROM stations") == [30 + lone]
    assert (PROVED in said) == (lone == 0)
    assert ("/item/30" in said) == (lone == -1) and "search.empty" not in said


def test_many_jumps_do_not_end_a_run(harvest, site):
    form = jumping(site, stations(120, letters=[chr(0x4E00 + at) for at in range(250)]), limit=10)
    crawl(harvest, form, more=QUICK)
    assert sum(asked.path.startswith("/item/") for asked in site.log) > 25
    assert harvest.column("SELECT count(*) FROM stations")[0] > 100


def test_a_number_in_the_address_is_not_enough_to_know_a_row():
    shown = ShownRows()
    shown.add(Answer(["7"], {"id": ["7"], "name": ["Mill Weir"]}))
    assert shown.behind("http://a/item.php?id=7", Wording(["Mill Weir"]), "").ids == ["7"]
    assert shown.behind("http://a/item/7.html", Wording([]), "mill").ids == ["7"]
    assert shown.behind("http://a/item/7", Wording(["Old Lock"]), "lock") is None


@pytest.mark.parametrize("guarded", ["/search", "/results"])
def test_a_redirect_to_a_login_suggests_that_key(harvest, site, guarded):
    form = FormSite(site, stations(20))
    site[guarded], site["/in"] = to("/in"), form.page(NEIGHBOURS.partition("</form>")[0])
    done = crawl(harvest, form, more=QUICK, exits=1)
    said = done.stdout + done.stderr
    assert f"a redirect leads to {site.url}/in" in said and "add `login`" in said
