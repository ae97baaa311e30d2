"""The page that widens a search, in a browser."""

import pytest
from playwright.sync_api import expect

RIS = "TY  - JOUR\nAN  - 204\nDB  - PubMed\nER  - \n\nTY  - JOUR\nDO  - 10.1000/mole.7\nER  - \n"


def ticked(page):
    return [each.get_attribute("value").lower() for each in page.locator("[name=accept]:checked").all()]


def send_seeds(page, text):
    page.get_by_label("Citations it should find").fill(text)
    page.get_by_role("button", name="Check the citations").click()


def test_counts_and_the_wider_search_keep_the_filters_and_the_theme(open_page, site):
    scope = {"q": "otters AND (anacusis OR lansoprazole OR speech)", "filter": "years:2015-2017"}
    themes = site.get("/api/themes", params=scope).json()["themes"]
    scope["theme"] = next(each["id"] for each in themes if "speech" in str(each) or "cochlear" in str(each))
    total = site.get("/api/search", params=scope).json()["total"]
    page = open_page()
    page.goto(str(site.build_request("GET", "/expand", params=scope).url))
    expect(page.locator("h1")).to_contain_text(f"{total} citation")
    expect(page.locator(".growth")).to_contain_text(f"from {total}")
    wider = page.locator(".growth b").inner_text()
    page.get_by_role("link", name="Search with it").click()
    expect(page.locator("h1")).to_contain_text(f"{wider} citation")
    expect(page.locator(".chosen small")).to_have_text(["Years", "Theme"])
    assert total <= int(wider) < site.get("/api/search?q=otters AND hearing loss").json()["total"]


def test_seeds_keep_the_ticks_and_their_warning_follows_them(open_page):
    page = open_page()
    page.goto("/expand?q=deafness&preset=none")
    page.locator("[name=accept][value='hearing loss' i]").check()
    send_seeds(page, RIS)
    expect(page.locator(".seeds dd")).to_have_text(["204", "418204"])
    assert sorted(ticked(page)) == ["anacusis", "hearing loss"]
    expect(page.locator("#notes")).to_contain_text("No term was found for the seeds 418204")
    page.locator("[name=accept][value='anacusis' i]").uncheck()
    expect(page.locator("#notes")).to_contain_text("still misses the seeds 204")
    page.locator("[name=accept][value='anacusis' i]").check()
    expect(page.locator("#notes")).not_to_contain_text("still misses")
    page.reload()
    expect(page.locator(".seeds dt")).to_have_text(["Found by the ticked terms: 1", "Still missed: 1"])


@pytest.mark.parametrize(("seeds", "named"), [("201 20x4 204", "“20x4”"), ("201\nSmith 2019\n204", "“Smith 2019”")])
def test_an_odd_seed_is_named_beside_the_box(open_page, seeds, named):
    page = open_page()
    page.goto("/expand?q=deafness")
    send_seeds(page, seeds)
    expect(page.locator("#odd-seeds")).to_contain_text(named)
    expect(page.locator(".seeds dd")).to_have_text(["201", "204"])
    assert page.get_by_label("Citations it should find").input_value() == seeds


def test_a_phone_shows_the_count_the_titles_and_the_whole_strategy(open_page):
    page = open_page(360)
    page.goto("/expand?strategy=1.+deafness.tw.%0A2.+1+not+seals.ti.")
    page.get_by_role("button", name="Sensitive").click()
    expect(page.locator("#summary")).to_contain_text("41 from 0")
    expect(page.locator("#summary")).to_be_in_viewport()
    page.get_by_text("Titles that Anacusis adds").click()
    expect(page.get_by_role("link", name="Anacusis in walruses.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="See the strategy").click()
    expect(page.locator("#wider")).to_be_in_viewport(ratio=1)
    assert page.locator("#wider").input_value().endswith(").tw.\n2. 1 not seals.ti.")
    page.get_by_role("link", name="Search with it").click()
    expect(page.locator("h1")).to_contain_text("41 citations")
