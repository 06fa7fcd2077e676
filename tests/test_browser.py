"""A picture editor's and an archivist's day, in a real browser on one server."""

import re
import shutil
from zipfile import ZipFile

import pytest
from PIL import Image
from playwright.sync_api import expect

from es_cmrm.sources.tables.clicks import Unreadable, read_clicks
from tests.support.browsing import DESKTOP, PHONE, Tab, chromium
from tests.support.engines import scratch_name
from tests.support.photos import SCENES, TAGGED, scene
from tests.support.serving import served

MARKUP = "<img src=x onerror=alert(1)>"
LONG_NAME = f"{'long' * 30}&amp;.jpg"
DATED = {"2019/spring": range(100, 104), "2019/autumn": range(104, 107), "2021": range(107, 112)}
DATES = {"2019/spring": "2019:04:30", "2019/autumn": "2019:10:01", "2021": "2021:01:01"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def store(scenes, tmp_path_factory):
    """Every scene, some in dated folders, with a smaller copy of one and a broken file."""
    store = scenes.copy(tmp_path_factory.mktemp("archive") / "photos", range(SCENES))
    for folder, numbers in DATED.items():
        (store / folder).mkdir(parents=True)
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"{DATES[folder]} 23:30:00"
        exif.get_ifd(0x8769)[0x9011] = "-07:00"
        for name in map(scene, numbers):
            Image.open(store / name).save(store / folder / name, exif=exif, quality=95)
            (store / name).unlink()
    shutil.copy(store / scene(119), store / "scene-119 copy.jpg")
    (store / scene(118)).rename(store / LONG_NAME)
    (store / "broken.jpg").write_bytes(b"not a picture")
    return store


@pytest.fixture(scope="module")
def site(browser, store, scenes, engine, engine_url):
    options = "--labels", scenes.labels, "--log-clicks", store.parent / "clicks.csv"
    with (
        scratch_name(engine) as name,
        served(
            store, "--url", engine_url, "--index", name, "--preset", "fast", *options
        ) as running,
    ):
        assert running.outcome("index")["indexed"] == SCENES + 1
        yield running


@pytest.fixture
def viewport():
    return DESKTOP


@pytest.fixture
def tab(browser, site, viewport):
    """A tab on the shared server. What it changed is undone afterwards."""
    with Tab(browser, viewport) as opened:
        opened.open(site)
        yield opened
        for step in reversed(opened.evaluate("JSON.parse(sessionStorage.steps)")):
            site.tell(f"undo/{step['id']}")


at_both_widths = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])


def confident_count(tab):
    return int(re.search(r"(\d+) confident", tab.locator("h1").inner_text())[1])


def select(tab, *places):
    for place in places:
        tab.locator("main .pick").nth(place).check()


def test_skipped_files_are_named_with_the_reason(tab):
    tab.get_by_text("Skipped 1 file").click()
    tab.reads("#job li", "broken.jpg: it is not a picture")


@at_both_widths
def test_every_view_fits_and_passes_the_accessibility_checker(tab, site):
    tab.search("cat")
    tab.button("Filters").click()
    select(tab, 0)
    tab.is_usable()
    tab.open(site, "/?page=1")
    tab.get_by_alt_text(LONG_NAME).click()
    tab.reads("h1", LONG_NAME)
    tab.is_usable()
    for view, awaited in [("Tag", ".group"), ("Review", ".question"), ("Keywords", ".vocabulary")]:
        tab.locator("header").get_by_role("link", name=view).click()
        tab.locator(awaited).first.wait_for()
        tab.is_usable()
    tab.button("Rename cat").click()
    tab.is_usable()


@at_both_widths
def test_a_correction_counts_at_once_everywhere(tab, site):
    tab.search("cat")
    before, rejected = confident_count(tab), tab.shown()[:3]
    select(tab, 0, 1, 2)
    tab.locator("#selection").get_by_role("combobox").fill("zebra")
    tab.keys("Enter")
    tab.reads("#toast", "Tagged 3 pictures “zebra”")
    tab.button("Not “cat”").click()
    tab.reads("h1", f"{before - 3} confident")
    assert len(tab.shown(".grid")) == before - 3
    assert not set(rejected) & set(tab.shown())
    tab.open(site, "/?keyword=cat")
    assert not set(rejected) & set(tab.shown())
    tab.search("zebra")
    assert sorted(tab.shown()) == sorted(rejected)


def test_every_hit_has_a_row_for_the_searched_word_in_plain_words(tab, store):
    tab.search("rocket grass")
    last = tab.shown()[-1]
    tab.get_by_alt_text(last).click()
    expect(tab.get_by_role("rowheader", name="searched for")).to_contain_text(["rocket", "grass"])
    tab.reads(".position", "Doubtful")
    assert not re.search(r"P\(w|CMRM", tab.locator("main").inner_text())
    tab.get_by_label("Technical details").check()
    tab.reads(".words thead", "P(w|I)")
    tab.button("Reject rocket").dblclick()
    tab.reads(".words tbody tr", "Rejected")
    tab.button("Reject grass").click()
    expect(tab.locator("tr.rejected")).to_have_count(2)
    tab.keys("Escape")
    tab.reads("h1", "confident")
    assert last not in tab.shown()
    assert (last, "rocket grass", 1) in [
        e[:3] for e in read_clicks(store.parent / "clicks.csv", Unreadable())
    ]


@at_both_widths
def test_stepping_crosses_pages_and_survives_a_reload(tab, site):
    order = [each["path"] for each in site.pictures(size=200)]
    tab.link(order[44]).focus()
    tab.keys("Enter", "ArrowLeft", *["ArrowRight"] * 8)
    tab.reads(".position", f"52 of {len(order)}")
    tab.reload()
    tab.reads(".position", f"52 of {len(order)}")
    tab.reads("h1", order[51])
    place = tab.button("Previous").bounding_box()
    tab.button("Previous").click(click_count=5)
    tab.reads(".position", "47 of")
    tab.keys(*["ArrowRight"] * 22, "Escape")
    tab.reads(".pager", "Page 2")
    focused = tab.locator(".tile a:focus img")
    expect(focused).to_have_attribute("alt", order[68])
    expect(focused).to_be_in_viewport()
    tab.open(site, "/?page=3")
    tab.get_by_alt_text(order[-2]).click()
    tab.keys("ArrowRight", "ArrowRight")
    tab.reads(".position", f"{len(order)} of {len(order)}")
    expect(tab.button("Next")).to_be_disabled()
    assert tab.button("Previous").bounding_box()["x"] == place["x"]


def test_rejecting_while_stepping_skips_no_hit(tab, site):
    query = "grass OR gravel"
    hits = site.pictures(query, size=60, sure_first=True)
    order = [each["path"] for each in hits]
    tab.search(query)
    tab.get_by_alt_text(order[46]).click()
    tab.button("Reject grass").click()
    tab.button("Reject gravel").click()
    expect(tab.locator("tr.rejected")).to_have_count(2)
    tab.keys("ArrowRight", "ArrowRight")
    tab.reads("h1", order[48].rpartition("/")[2])


def test_a_suggestion_replaces_a_whole_word_and_keeps_the_filters(tab, site):
    tab.open(site, "/?folder=2019&untagged=1")
    tab.search("coffee cat coffe")
    tab.search("grassy rocket rocke")
    tab.locator(".hint").last.get_by_role("link", name="rocket").click()
    expect(tab.page).to_have_title("grassy rocket rocket · es-cmrm")
    tab.search("cofee")
    tab.link("coffee").click()
    tab.reads("h1", "confident")
    assert all(path.startswith("2019/") for path in tab.shown())
    assert "untagged=1" in tab.url
    tab.search(MARKUP)
    tab.reads("h1", "onerror")


def test_folders_and_dates_narrow(tab):
    tab.button("Filters").click()
    tab.locator(".folders").get_by_role("link", name="2019").click()
    tab.reads("h1", "7 pictures")
    tab.locator(".folders").get_by_role("link", name="autumn").click()
    tab.reads("h1", "3 pictures")
    tab.link("All folders").click()
    tab.reads("h1", f"{SCENES + 1} pictures")
    tab.get_by_label("Taken from").fill("2019-02-30")
    expect(tab.locator("input:invalid[name=since]")).to_have_count(1)
    tab.get_by_label("Taken from").fill("2019")
    tab.get_by_label("to", exact=True).fill("2019-04")
    tab.keys("Enter")
    tab.reads("h1", "4 pictures")
    tab.link("To 2019-04").click()
    tab.reads("h1", "12 pictures")


def test_originals_are_fetched_alone_and_together(tab, store):
    first, *others = tab.shown()[:3]
    tab.keys("ArrowRight", "Space", "ArrowRight", "ArrowRight", "Shift+Space", "t", "a")
    assert tab.evaluate("scrollY") == 0
    with tab.expect_download() as download:
        tab.link("Download").click()
    with ZipFile(download.value.path()) as archive:
        found = [archive.read(name) for name in archive.namelist()]
    assert found == [(store / path).read_bytes() for path in (first, *others)]
    tab.get_by_alt_text(first).click()
    tab.reads(".path", str(store / first))
    with tab.expect_download() as download:
        tab.link("Original").click()
    assert download.value.suggested_filename == first.rpartition("/")[2]
    assert download.value.path().read_bytes() == found[0]


def test_a_dropped_picture_finds_its_original_with_the_copy_stacked(tab, store):
    dragged = tab.evaluate_handle(
        """bytes => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([new Uint8Array(bytes)], "mine.jpg"));
            return dragged;
        }""",
        list((store / scene(119)).read_bytes()),
    )
    tab.dispatch_event("main", "drop", {"dataTransfer": dragged})
    tab.reads("h1", "Pictures like this")
    tab.reload()
    tab.settle()
    assert [path.startswith("scene-119") for path in tab.shown()[:2]] == [True, False]
    tab.locator(".stack").first.click()
    assert sorted(tab.shown()[:2]) == ["scene-119 copy.jpg", scene(119)]
    with tab.expect_file_chooser() as chooser:
        tab.button("By example").click()
    chooser.value.set_files(store / "broken.jpg")
    tab.reads("#toast", "Cannot search by broken.jpg")


def test_a_completion_fills_the_box_and_a_name_keeps_its_comma(tab, site):
    (picture,) = site.pictures(size=1)
    tab.locator(".tile a").first.click()
    tab.reads(".position", "1 of")
    box = tab.get_by_role("combobox", name="Add a keyword")
    box.press_sequentially("red w")
    expect(tab.get_by_role("option")).to_have_count(0)
    box.fill(f"{MARKUP}, bri")
    tab.keys("ArrowDown", "Enter")
    expect(box).to_have_value(f"{MARKUP}, brick wall")
    assert site.pictures(size=1)[0]["decisions"] == {}
    box.press_sequentially(", People|Lovelace, Ada\n")
    expect(tab.get_by_role("row", name="Lovelace, Ada")).to_contain_text("Given by a person")
    given = site.ask("picture", id=picture["id"])["picture"]["manual_keywords"]
    assert sorted(given) == [MARKUP, "Lovelace, Ada", "brick wall"]


@at_both_widths
def test_each_tag_is_undone_in_turn_and_earlier_ones_stay(tab, site):
    tab.open(site, "/tag")
    group = tab.locator(".group").first
    group.wait_for()
    paths = tab.shown(".group")

    def tagged(word):
        return sorted(
            each["path"] for each in site.pictures(size=200) if word in each["manual_keywords"]
        )

    def tag(word, count):
        group.get_by_role("combobox").fill(word)
        tab.keys("Enter")
        expect(group.get_by_role("status")).to_contain_text(
            re.compile(f"{count} pictures? “{word}”")
        )

    group.get_by_role("button", name="Select none").click()
    group.get_by_role("button", name=paths[0]).click()
    tag("heron", 1)
    group.get_by_role("button", name="Select all").click()
    tag("heron", len(paths))
    tag("pond", len(paths))
    group.get_by_role("button", name="Undo").click()
    tab.reads(".saved", "“heron”")
    assert (tagged("pond"), tagged("heron")) == ([], sorted(paths))
    tab.reload()
    tab.settle()
    tab.keys("Control+z") if tab.viewport_size == DESKTOP else tab.locator("#undo").click()
    tab.reads("#toast", "Undone")
    assert tagged("heron") == paths[:1]


def test_keywords_are_renamed_merged_blocked_and_deleted(tab, site):
    def listed():
        return {each["word"]: (each["tagged"], each["state"]) for each in site.ask("keywords")}

    def rename(word, to, verb):
        tab.button(f"Rename {word}").click()
        tab.get_by_role("combobox", name="New name").fill(to)
        tab.button(verb, "dialog").click()
        tab.reads("#toast", f"“{word}”")
        expect(tab.button(f"Rename {word}")).to_have_count(0)

    before, ids = listed(), [each["id"] for each in site.pictures(size=2, untagged=True)]
    step = site.tell("decisions", ids=ids, keywords={"rokcet": True}).headers["undo-step"]
    tab.open(site, "/keywords")
    rename("rokcet", "missile", "Rename")
    assert listed()["missile"] == (2, "new")
    rename("missile", "Rocket", "Merge")
    assert listed() == before | {"rocket": (before["rocket"][0] + 2, "learned")}
    tab.button("Block cat").click()
    expect(tab.button("Unblock cat")).to_be_focused()
    assert listed()["cat"][1] == "blocked"
    tab.button("Delete coins").click()
    tab.button("Delete", "dialog").click()
    tab.reads("#toast", "Deleted “coins”")
    tab.reads("#toast", "until it is retrained")
    assert listed()["coins"] == (0, "leaving")
    tab.keys(*["Control+z"] * 4)
    tab.reads("#toast", "Undone: Renamed")
    site.tell(f"undo/{step}")
    assert listed() == before


def test_review_asks_about_untagged_pictures_and_takes_one_answer_at_a_time(tab, site):
    def decided():
        return [each["decisions"] for each in site.pictures(size=200) if each["decisions"]]

    tab.open(site, "/review")
    word = tab.locator("mark").inner_text()
    tab.button("Yes").dblclick(delay=100)
    tab.reads(".question .meter", "2 of")
    expect(tab.button("Yes")).to_be_enabled()
    assert decided() == [{word: True}]
    tab.keys("u")
    tab.reads(".question .meter", "1 of")
    expect(tab.button("No")).to_be_enabled()
    tab.keys("n", "n")
    tab.reads(".question .meter", "2 of")
    tab.keys("s")
    tab.reads(".question .meter", "3 of")
    assert decided() == [{word: False}]
    asked = site.ask("jobs/doubts")["result"]
    assert any(not each["picture"]["manual_keywords"] for each in asked)
    assert len(asked) < SCENES - TAGGED + 40


def test_a_failed_save_says_so_until_it_is_tried_again(tab):
    tab.search("cat")
    tab.locator(".tile a").first.click()
    tab.route("**/api/decisions", lambda route: route.abort(), times=1)
    tab.button("Reject cat").click()
    tab.reads("#toast", "Nothing was saved.")
    expect(tab.button("Reject cat")).to_have_attribute("aria-pressed", "false")
    tab.button("Try again").click()
    tab.reads(".words tbody tr", "Rejected")
    expect(tab.locator("#toast")).to_be_empty()
