import csv
import shutil
import socket
from io import BytesIO
from zipfile import ZipFile

import httpx
import numpy as np
import pytest
from PIL import Image

from es_cmrm import Layout, Searcher, Sources, Training, index
from es_cmrm.engine import generations
from es_cmrm.engine.pictures.facts import document_id
from es_cmrm.errors import InputError, UsageError
from es_cmrm.home import home
from es_cmrm.review.click_log import ClickLog
from es_cmrm.review.narrowing import days_of
from es_cmrm.review.thumbnails import Thumbnails
from es_cmrm.sources.tables.clicks import Unreadable, read_clicks
from es_cmrm.text.spelling import tokens
from es_cmrm.web.access import server_token
from tests.support.accounts import as_another_account
from tests.support.engines import at_home, scratch_name
from tests.support.photos import SCENES, TAGGED, by_path, run, scene, write_labels
from tests.support.serving import TOKEN, Site, served


def paths(pictures):
    return [each["path"] for each in pictures]


@pytest.fixture(scope="module")
def name(engine, engine_url, scenes, scenes_model):
    """An index of every scene, which no test changes."""
    with scratch_name(engine) as name:
        index(scenes.photos, Sources(scenes.labels), model=scenes_model, index=name, url=engine_url)
        yield name


@pytest.fixture(scope="module")
def site(engine_url, name):
    return Site(engine_url, name)


@pytest.fixture
def own(untagged, scenes_model, engine_url, index_name):
    """A site whose pictures may be corrected. Its model was trained on another store."""
    index(untagged, model=scenes_model, index=index_name, url=engine_url)
    return Site(engine_url, index_name)


@pytest.mark.parametrize("method", ["best", "pacmrm", "drcmrm", "rescore", "facmrm", "match"])
@pytest.mark.parametrize("exact", [False, True])
def test_a_search_ranks_as_the_library_does(site, name, engine_url, method, exact):
    searcher = Searcher(name, engine_url)
    expected, _ = searcher.send(searcher.query("cats on grass", method, exact=exact))
    found = site.ask("search", q="cats on grass", method=method, exact=exact)
    assert found["words"] == ["cat", "grass"]
    assert [(h["picture"]["id"], h["score"], h["confidence"]) for h in found["hits"]] == [
        (hit.id, hit.score, hit.confidence) for hit in expected
    ]


def test_a_text_becomes_a_request_for_the_callers_own_client(site, engine):
    request = site.ask("request", q="cat -grass", size=5)
    reply = engine.request("POST", f"/{request['index']}/_search", request["body"])
    expected = [each["id"] for each in site.pictures("cat -grass", size=5)]
    assert [hit["_id"] for hit in reply["hits"]["hits"]] == expected


def test_pages_cover_the_collection_once(site):
    pages = [site.ask("search", size=50, offset=offset) for offset in (0, 50, 100)]
    assert [page["more"] for page in pages] == [True, True, False]
    found = [hit["picture"]["path"] for page in pages for hit in page["hits"]]
    assert found == [scene(number) for number in range(SCENES)]
    assert len(site.pictures(size=SCENES, untagged=True)) == SCENES - TAGGED


def test_a_facet_counts_what_choosing_it_finds(site):
    facets = site.ask("facets", q="cat")
    assert facets["total"] == len(site.pictures("cat", size=SCENES, min_confidence=0.5)) > 10
    assert "cat" not in facets["keywords"]
    narrowed = site.pictures("cat", keyword="grass", size=SCENES, min_confidence=0.5)
    assert len(narrowed) == facets["keywords"]["grass"] < facets["total"]


def test_bad_requests_say_what_is_wrong(site):
    assert site.ask("search", 400, q="cofee")["unknown"] == {"cofee": ["coffee"]}
    assert site.ask("search", q="cat cofee")["unknown"] == {"cofee": ["coffee"]}
    assert "method" in site.ask("search", 400, q="cat", method="worst")["message"]
    assert "10000" in site.ask("search", 400, offset=10_000)["message"]
    assert site.pictures("cat", keyword='"}},{"match_all":{}}') == []
    picture = site.pictures()[0]
    for keyword in (" ", "x" * 101):
        body = {"ids": [picture["id"]], "keywords": {"cat": True, keyword: True}}
        assert site.post("/api/decisions", json=body).status_code == 400
    assert site.pictures()[0]["decisions"] == {}


def test_a_picture_is_explained_by_other_pictures_of_its_subject(site, scenes):
    picture = next(p for p in site.pictures("rocket") if len(scenes.truth[p["path"]]) == 2)
    details, explained = (site.ask(each, id=picture["id"]) for each in ("picture", "explanation"))
    assert details["confidence"]["rocket"] == 1
    assert picture["path"] not in paths(details["similar"])
    assert "rocket" in scenes.truth[details["similar"][0]["path"]]
    assert "rocket" in list(explained["probabilities"])[:2]
    best = explained["examples"][0]
    assert best["picture"]["path"] != picture["path"]
    assert "rocket" in best["keywords"]
    assert sorted(best["keywords"]) == sorted(scenes.truth[best["picture"]["path"]])


def test_only_indexed_pictures_are_served(own, untagged, scenes, engine, index_name):
    picture = own.pictures()[0]
    examples = own.ask("explanation", id=picture["id"])["examples"]
    assert {example["picture"] for example in examples} == {None}
    scenes.copy(untagged, [0])
    assert scene(0) not in [
        each["path"] for group in own.job("groups") for each in group["pictures"]
    ]
    unindexed = document_id(str(untagged), scene(0)), document_id(str(scenes.photos), scene(0))
    for id in (*unindexed, picture["path"], str(untagged / scene(0)), f"../store/{scene(0)}"):
        assert own.ask("thumbnail", 404, id=id)["kind"] == "no_picture"
    stray = {"store": str(scenes.photos), "path": scene(0), "content_hash": "0"}
    engine.request("PUT", f"/{index_name}/_doc/stray", stray, refresh="true")
    assert own.ask("thumbnail", 404, id="stray")["kind"] == "no_picture"


def test_thumbnails_are_small_cached_and_without_metadata(own, untagged):
    first, second = own.pictures(size=2)
    exif = Image.Exif()
    exif[0x010E] = "private"
    Image.new("RGB", (3000, 2000)).save(untagged / first["path"], exif=exif, comment="private")
    made = own.get("/api/thumbnail", params={"id": first["id"]})
    assert Image.open(BytesIO(made.content)).size == (480, 320)
    assert b"private" not in made.content
    shutil.rmtree(untagged)
    assert own.get("/api/thumbnail", params={"id": first["id"]}).content == made.content
    assert own.ask("thumbnail", 404, id=second["id"])["kind"] == "unreadable"


def test_the_schema_and_every_failure_have_the_documented_form(site):
    schema = site.get("/api/openapi.json").json()
    add = schema["paths"]["/api/add"]["post"]
    assert (add["security"], set(add["responses"])) == ([{"HTTPBearer": []}], {"200", "default"})
    as_json, as_form = (
        {"content-type": f"application/{kind}"} for kind in ("json", "x-www-form-urlencoded")
    )
    for reply, status, cause in (
        (site.get("/api/nope"), 404, "Not Found"),
        (site.put("/api/add"), 405, "Not Allowed"),
        (site.post("/api/add", content="{", headers=as_json), 400, "not valid JSON"),
        (site.post("/api/add", content='{"paths": []}', headers=as_form), 400, "Content-Type"),
    ):
        assert (reply.status_code, reply.json()["kind"]) == (status, "request")
        assert cause in reply.json()["message"]


def test_the_thumbnail_cache_is_bounded(site, tmp_path):
    pictures = site.gallery.pictures([each["id"] for each in site.pictures(size=30)])
    with at_home(tmp_path):
        thumbnails = Thumbnails(site.gallery, most_bytes=200_000)
    assert sum(len(thumbnails.get(each)) for each in pictures) > 400_000
    assert 100_000 < sum(file.stat().st_size for file in tmp_path.rglob("*.jpg")) <= 200_000


def test_a_correction_shows_at_once_and_can_be_withdrawn(own, engine, engine_url, index_name):
    best = own.pictures("cat")[0]
    assert own.decide(best, cat=False, tabby=True)["decisions"] == {"cat": False, "tabby": True}
    restarted = Site(engine_url, index_name)
    assert best["path"] not in paths(restarted.pictures("cat"))
    own.decide(best, Cat=None)
    restarted.gallery.forget()
    assert restarted.pictures("cat")[0]["decisions"] == {"tabby": True}
    assert by_path(engine, index_name)[best["path"]]["manual_keywords"] == ["tabby"]


def test_a_decision_never_reaches_a_picture_that_took_anothers_name(own, untagged):
    first, second = own.pictures(size=2)
    own.decide(first, tabby=True)
    step = own.tell("decisions", ids=[first["id"]], keywords={"tabby": False}).headers["undo-step"]
    (untagged / second["path"]).replace(untagged / first["path"])
    stale = {"ids": [first["id"]], "keywords": {"People|Ada": True}}
    own.tell("decisions", 400, **stale)
    own.tell("add", paths=[first["path"]])
    own.tell("decisions", 400, **stale, seen={first["id"]: first["content_hash"]})
    own.tell(f"undo/{step}", 400)
    assert own.pictures(size=1)[0]["manual_keywords"] == []
    assert "too old" in own.tell("undo/123", 400).json()["message"]


def test_a_model_of_another_store_is_not_replaced(own, scenes, engine, engine_url, index_name):
    before = generations.require(engine, index_name)
    first, second = own.pictures(size=2)
    own.decide(first, one=True)
    own.decide(second, other=True)
    problem = own.job("retrain")
    assert problem["kind"] == "would_forget"
    assert str(scenes.photos) in problem["message"]
    assert generations.require(engine, index_name) == before


def test_retraining_needs_all_the_evidence_that_the_model_had(
    scenes, tmp_path, engine_url, index_name
):
    store = scenes.copy(tmp_path / "store", range(24))
    labels = write_labels(tmp_path / "l.csv", {scene(n): scenes.truth[scene(n)] for n in range(12)})
    captions = tmp_path / "captions.csv"
    rows = [f"{scene(n)},{' and '.join(scenes.truth[scene(n)])}" for n in range(12, 24)]
    captions.write_text("\n".join(["image,caption", *rows]))
    sources = Sources(labels, captions, language="none")
    index(store, sources, Training("fast", "continuous"), index=index_name, url=engine_url)
    problem = Site(engine_url, index_name).job("retrain")
    assert problem["kind"] == "would_forget"
    assert "--captions" in problem["message"]

    site = Site(engine_url, index_name, sources=Sources(captions=captions))
    picture = site.pictures()[0]
    site.decide(picture, **{picture["manual_keywords"][0]: False, "badger": True})
    assert site.job("retrain")["indexed"] == 24
    trained = site.gallery.searcher.model(site.gallery.served())
    assert (trained.preset, trained.language) == ("fast", "none")
    assert trained.model.settings.annotator == "continuous"
    site.decide(picture, badger=None)
    assert site.job("retrain")["words"] == len(trained.model.words) - 1
    for number in range(6):
        (store / scene(number)).unlink()
    assert site.job("retrain")["kind"] == "would_forget"
    assert site.job("retrain", force=True)["indexed"] == 18


def test_an_enriched_index_is_served_by_its_owners_ids(
    untagged, scenes, scenes_model, engine, engine_url, index_name
):
    for file in [*(path.name for path in untagged.iterdir()), "elsewhere.jpg"]:
        document = {"file": file, "fee": "secret"}
        engine.request("PUT", f"/{index_name}/_doc/a%2Fb%3F{file}", document, routing="r")
    layout = Layout(enrich=True, path_field="file")
    index(untagged, model=scenes_model, layout=layout, index=index_name, url=engine_url)
    site = Site(engine_url, index_name)
    assert len(site.pictures(size=20)) == site.ask("facets")["total"] == 12
    best = site.pictures("cat", method="rescore")[0]
    assert best["id"] == f"a/b?{best['path']}"
    assert "cat" in scenes.truth[best["path"]]
    details = site.ask("picture", id=best["id"])
    assert details["similar"]
    assert "secret" not in str(details)
    assert site.get("/api/thumbnail", params={"id": best["id"]}).is_success
    site.ask("picture", 404, id="a/b?elsewhere.jpg")
    site.decide(best, tabby=True)
    assert paths(site.pictures("tabby")) == [best["path"]]


def test_clicks_are_logged_for_training_and_stay_text(engine_url, name, tmp_path, scenes):
    log = tmp_path / "clicks.csv"
    site = Site(engine_url, name, clicks=log)
    picture = site.pictures()[0]
    queries = ["brick wall", "=SUM(1)", 'a,"b"\n@c', "d;=e"]
    for query in queries:
        site.post("/api/clicks", json={"id": picture["id"], "query": query}).raise_for_status()
    ClickLog(log).add("-1.jpg", "cat")
    cells = [cell for row in csv.reader(log.read_text().splitlines()) for cell in row]
    assert not [cell for cell in cells if cell[0] in "=+-@" or ";" in cell]
    clicks = list(read_clicks(log, Unreadable()))
    assert [click.image for click in clicks] == [picture["path"]] * 4 + ["./-1.jpg"]
    assert [tokens(click.query) for click in clicks[:4]] == list(map(tokens, queries))
    with pytest.raises(InputError, match="Name another file"):
        ClickLog(scenes.labels)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "127.0.0.1:8765"}, 200),
        ({"host": "[::1]:8765"}, 200),
        ({"origin": "http://localhost:8765"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}, 200),
        ({"host": "photos.example"}, 403),
        ({"host": "localhost.example:8765"}, 403),
        ({"host": "192.0.2.1"}, 200),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-mode": "no-cors"}, 403),
        ({"content-length": "2000000"}, 413),
    ],
)
def test_host_and_origin_are_checked(site, headers, status):
    reply = site.get("/", headers=headers)
    assert reply.status_code == status
    assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_a_token_guards_everything_and_moves_to_a_cookie(engine_url, name):
    site = Site(engine_url, name, names=["Photos.example"])
    del site.headers["authorization"]
    for path in ("/", "/static/main.js", "/api/about", "/api/openapi.json", "/?token=é"):
        assert site.get(path).status_code == 401
    for host, status in [("photos.example", 200), ("192.0.2.1", 200), ("other.example", 403)]:
        headers = {"host": host, "authorization": f"Bearer {TOKEN}"}
        assert site.get("/api/openapi.json", headers=headers).status_code == status
    entered = site.get("/", params={"q": "cat", "token": TOKEN})
    assert str(entered.url) == "http://localhost:8765/?q=cat"
    assert "HttpOnly" in entered.history[0].headers["set-cookie"]
    assert "cat" in site.ask("about")["words"]


def test_each_home_keeps_a_token_of_its_own(monkeypatch, tmp_path):
    with at_home(tmp_path):
        made = server_token()
        assert server_token() == made
    assert server_token() != made
    assert not (tmp_path / "token").stat().st_mode & 0o077
    monkeypatch.setenv("ES_CMRM_TOKEN", TOKEN)
    assert server_token() == TOKEN
    monkeypatch.setenv("ES_CMRM_TOKEN", "short")
    with pytest.raises(UsageError, match="16"):
        server_token()


def test_only_the_owner_gets_anything_from_the_command(engine_url, name):
    with served("--url", engine_url, "--index", name) as server:
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
            assert "<title>es-cmrm" in browser.get(server.address).text
        assert server.address.endswith(f"/?token={run('token').stdout.strip()}")
        thumbnail = f"{server.base_url}api/thumbnail?id={server.pictures()[0]['id']}"
        assert server.get(thumbnail).is_success
        fetched = as_another_account("curl", "--silent", "--noproxy", "*", thumbnail)
        assert "needs its token" in fetched.stdout


def test_the_command_says_why_it_cannot_start(cli, engine_url, name):
    assert "es-cmrm serve STORE" in cli("serve", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = run("serve", "--url", engine_url, "--index", name, "--port", port, status=1)
    assert "--port" in said.stderr


def test_confident_hits_come_first_and_are_counted(site):
    whole = site.ask("search", q="cat grass", size=SCENES, sure_first=True)
    sure = [hit["confidence"] >= 0.5 for hit in whole["hits"]]
    assert sure == [True] * whole["sure"] + [False] * (whole["total"] - whole["sure"])
    assert 0 < whole["sure"] == site.ask("facets", q="cat grass")["total"] < whole["total"]
    paged = [
        site.pictures("cat grass", size=7, offset=n, sure_first=True) for n in range(0, SCENES, 7)
    ]
    assert [each for page in paged for each in page] == [hit["picture"] for hit in whole["hits"]]


@pytest.mark.parametrize(
    ("period", "days"),
    [
        ("1998", "1998-01-01 1998-12-31"),
        ("2024-2", "2024-02-01 2024-02-29"),
        ("1998-06-21", "1998-06-21 1998-06-21"),
    ],
)
def test_a_date_is_a_year_a_month_or_a_day(period, days):
    assert " ".join(map(str, days_of(period))) == days


@pytest.mark.parametrize("period", ["2023-02-29", "1998-13", "1998-00", "now-1d", "0000"])
def test_anything_else_is_not_a_date(site, period):
    assert "is not a date" in site.ask("search", 400, since=period)["message"]


@pytest.mark.parametrize(
    ("header", "status", "part"),
    [
        ("", 200, np.s_[:]),
        ("bytes=10-19", 206, np.s_[10:20]),
        ("bytes=100-", 206, np.s_[100:]),
        ("bytes=-5", 206, np.s_[-5:]),
        ("bytes=0-1,4-5", 200, np.s_[:]),
        ("bytes=9999999-", 416, np.s_[:0]),
    ],
)
def test_an_original_is_given_whole_or_in_part(site, scenes, header, status, part):
    picture = site.pictures()[0]
    reply = site.get("/api/original", params={"id": picture["id"]}, headers={"range": header})
    assert (reply.status_code, reply.content) == (
        status,
        (scenes.photos / scene(0)).read_bytes()[part],
    )


def test_the_operator_can_keep_originals_back(engine_url, name):
    site = Site(engine_url, name, originals=False)
    id = site.pictures()[0]["id"]
    assert not site.ask("about")["originals"]
    assert {site.ask(each, 403, id=id)["kind"] for each in ("original", "download")} == {"refused"}
    reduced = site.get("/api/download", params={"id": id, "reduced": True}).content
    assert ZipFile(BytesIO(reduced)).namelist() == ["scene-000-reduced.jpg"]


def test_an_upload_service_adds_downloads_and_removes(own, untagged, scenes):
    odd = 'new/a "b"; é.jpg'
    scenes.copy(untagged / "new", [0, 1, TAGGED])
    (untagged / "new" / scene(0)).rename(untagged / odd)
    (untagged / "new" / "bad.jpg").write_bytes(b"?")
    added = own.tell("add", paths=["new"]).json()
    assert (added["indexed"], added["failed"][0]["path"]) == (3, "new/bad.jpg")
    ids = {each["path"]: each["id"] for each in own.pictures(size=20)}
    saved_as = own.get("/api/original", params={"id": ids[odd]}).headers["content-disposition"]
    assert saved_as.endswith("""="a _b__ _.jpg"; filename*=UTF-8''a%20%22b%22%3B%20%C3%A9.jpg""")

    (untagged / "new" / scene(1)).unlink()
    chosen = [ids[path] for path in (scene(TAGGED), f"new/{scene(TAGGED)}", f"new/{scene(1)}")]
    archive = ZipFile(BytesIO(own.get("/api/download", params={"id": chosen}).content))
    assert archive.namelist() == ["scene-080.jpg", "scene-080 (2).jpg", "MISSING.txt"]
    assert archive.read("MISSING.txt").startswith(b"new/scene-001.jpg: ")

    digest = own.ask("picture", id=ids[odd])["picture"]["content_hash"]
    assert own.get("/api/thumbnail", params={"id": ids[odd]}).is_success
    assert own.tell("remove", paths=[odd]).json()["deleted"] == 1
    assert {own.ask(each, 404, id=ids[odd])["kind"] for each in ("thumbnail", "original")} == {
        "no_picture"
    }
    assert not list((home() / "thumbnails").glob(f"{digest}*"))
    own.tell("add", 400, paths=["../outside.jpg"])
    own.tell("add", 400, paths=[scene(0)], store=str(scenes.photos))
    assert 'es_cmrm_pictures_handled_total{outcome="deleted"} 1.0' in own.get("/metrics").text
    shutil.rmtree(untagged)
    assert own.tell("add", 503, paths=[scene(0)]).json()["kind"] == "store"


def test_posted_bytes_are_annotated_and_searched_by(site, scenes, engine, name):
    data, stored = (scenes.photos / scene(100)).read_bytes(), by_path(engine, name)[scene(100)]
    annotated = site.post("/api/annotate?top=2", content=data).json()
    assert list(annotated["words"]) == stored["keywords"][:2]
    assert annotated["fields"]["word_weights"] == pytest.approx(stored["word_weights"], rel=0.05)
    assert site.post("/api/search", content=data).json()["hits"][0]["picture"]["path"] == scene(100)
    for endpoint in ("/api/annotate", "/api/search", "/api/examples"):
        assert "cannot be read" in site.post(endpoint, content=b"?").json()["message"]
        assert "--data-binary" in site.post(endpoint, files={"file": data}).json()["message"]
        refused = site.post(endpoint, headers={"content-length": str(101 << 20)})
        assert (refused.status_code, "100 MiB" in refused.text) == (413, True)


@pytest.mark.usefixtures("impatient")
def test_health_and_metrics_follow_the_engine(proxy, name):
    site = Site(proxy.url, name)
    site.pictures("cat")
    assert site.get("/health", headers={"authorization": ""}).json() == {"status": "ok"}
    assert site.get("/metrics", headers={"authorization": ""}).status_code == 401
    figures = site.get("/metrics").text
    assert f"es_cmrm_pictures {SCENES}.0" in figures
    assert 'es_cmrm_request_seconds_count{route="search",status="200"} 1.0' in figures
    proxy.down()
    site.gallery.forget()
    assert site.get("/health").status_code == 503
    assert "es_cmrm_engine_up 0.0" in site.get("/metrics").text
    assert site.ask("status") == {"edition": None, "job": None}
