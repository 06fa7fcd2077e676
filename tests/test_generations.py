import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from es_cmrm import Connection, Preset, Searcher, check, index, load_model, status
from es_cmrm.engine import generations
from es_cmrm.engine.http import visibility
from es_cmrm.engine.http.client import Refused
from es_cmrm.features.cache import open_cache
from es_cmrm.features.presets import describing
from es_cmrm.home import home
from tests.support.engines import at_home
from tests.support.photos import assert_same_documents, by_path, scene, stored, write_labels


@pytest.fixture
def two_stores(cli, scenes, untagged, scenes_model, tmp_path):
    second = scenes.copy(tmp_path / "second", range(100, 104))
    cli("index", untagged, "--model", scenes_model)
    cli("index", second, "--labels", write_labels(tmp_path / "l.csv", {scene(100): ["harbour"]}))
    return untagged, second


def test_a_new_model_holds_every_store_and_can_be_rolled_back(
    cli, two_stores, other_model, engine, index_name
):
    before = stored(engine, index_name)
    cli("index", two_stores[0], "--model", other_model)
    after = stored(engine, index_name)
    assert after.keys() == before.keys()
    assert all(after[id]["word_weights"] != before[id]["word_weights"] for id in before)
    assert by_path(engine, index_name)[scene(100)]["manual_keywords"] == ["harbour"]
    assert cli("index", two_stores[1], "--json")["unchanged"] == 4
    cli("rollback")
    assert stored(engine, index_name) == before
    assert stored(engine, f"{index_name}-words")["cat"]["index"] == f"{index_name}-000001"


def test_only_two_generations_are_kept(
    cli, untagged, scenes_model, other_model, engine, index_name
):
    for model in (scenes_model, other_model, scenes_model, scenes_model):
        cli("index", untagged, "--model", model)
    assert sorted(generations.existing(engine, f"{index_name}*")) == [
        f"{index_name}-00000{number}{end}" for number in (2, 3) for end in ("", "-words")
    ]
    cli("delete-index")
    assert not generations.existing(engine, f"{index_name}*")


def test_an_index_keeps_its_model_when_the_file_changes(
    cli, untagged, scenes, scenes_model, other_model, tmp_path
):
    cli("index", untagged, "--model", shutil.copy(scenes_model, tmp_path / "m"))
    shutil.copy(other_model, tmp_path / "m")
    assert cli("index", scenes.copy(untagged, [0]), "--json")["indexed"] == 1
    assert cli("status", "--json")["fingerprint"] == load_model(scenes_model).fingerprint
    with at_home(tmp_path / "elsewhere"):
        assert "not on this machine" in cli("index", scenes.copy(untagged, [1]), status=1).stderr


def test_retraining_keeps_the_preset_and_the_labels(cli, scenes, tmp_path):
    store = scenes.copy(tmp_path / "store", range(20))
    labels = write_labels(tmp_path / "l.csv", {scene(0): ["barn"], scene(1): ["cat"]})
    cli("index", store, "--labels", labels, "--preset", "fast", "--language", "french")
    write_labels(labels, {scene(0): ["barn"], scene(1): ["cat"], scene(2): ["dog"]})
    cli("index", store, "--retrain")
    trained = load_model(cli("status", "--json")["model"])
    assert (trained.preset, trained.language, trained.model.words) == (
        "fast",
        "french",
        ("barn", "cat", "dog"),
    )
    assert "--retrain" in cli("index", store, "--preset", "paper").stderr


def test_a_store_that_cannot_be_rebuilt_stops_the_change(
    cli, two_stores, other_model, tmp_path, engine, index_name
):
    before, (first, second) = stored(engine, index_name), two_stores
    second.rename(tmp_path / "unmounted")
    with at_home(tmp_path / "empty cache"):
        said = cli("index", first, "--model", other_model, status=1).stderr
        assert f"{second} has 4 pictures" in said
        assert stored(engine, index_name) == before
        assert len(generations.existing(engine, f"{index_name}*")) == 2
        (tmp_path / "unmounted").rename(second)
        cli("index", first, "--model", other_model)
    assert stored(engine, index_name).keys() == before.keys()


def test_searches_see_one_whole_model_throughout_a_change(
    cli, two_stores, other_model, engine, index_name
):
    searcher, stop = Searcher(index_name, engine), Event()

    def scores():
        hits, _ = searcher.send(searcher.query("cat grass", "drcmrm", size=100))
        body = {"query": {"bool": {"must": {"match_all": {}}}}, "size": 100}
        plain = engine.request("POST", f"/{index_name}/_search", body)["hits"]["hits"]
        weights = frozenset((hit["_id"], str(hit["_source"]["word_weights"])) for hit in plain)
        return frozenset((hit.id, hit.score) for hit in hits), weights

    def keep_searching():
        seen = set()
        while not stop.is_set():
            seen.update(scores())
        return seen

    before = scores()
    with ThreadPoolExecutor(1) as background:
        seen = background.submit(keep_searching)
        try:
            cli("index", two_stores[0], "--model", other_model)
        finally:
            stop.set()
    assert set(before) <= seen.result() <= {*before, *scores()}
    assert {len(result) for result in seen.result()} == {16}


def test_indices_of_others_are_never_touched(cli, untagged, scenes_model, engine, index_name):
    for name in (index_name, f"{index_name}-000001"):
        engine.request("PUT", f"/{name}/_doc/1", {"theirs": True})
    for command in [
        ("index", untagged, "--model", scenes_model),
        ("create-index",),
        ("delete-index",),
    ]:
        assert "not created by es-cmrm" in cli(*command, status=1).stderr
    engine.request("DELETE", f"/{index_name}")
    cli("index", untagged, "--model", scenes_model)
    cli("delete-index")
    assert stored(engine, f"{index_name}*") == {"1": {"theirs": True}}


def test_an_empty_index_keeps_its_shard_settings(cli, untagged, scenes_model, engine, index_name):
    cli("create-index", "--shards", 2, "--replicas", 0)
    assert "exists already" in cli("create-index").stdout
    assert "is empty" in cli("search", "cat", status=1).stderr
    cli("index", untagged, "--model", scenes_model)
    (about,) = engine.request("GET", f"/{index_name}/_settings").values()
    assert about["settings"]["index"]["number_of_shards"] == "2"
    assert "no previous generation" in cli("rollback", status=1).stderr


def test_of_two_racing_swaps_one_is_refused(engine, index_name):
    one, other = (generations.create(engine, generations.Record(index_name)) for _ in range(2))
    engine.request(
        "POST",
        "/_aliases",
        {
            "actions": [
                {"add": {"index": one.pictures, "alias": index_name, "is_write_index": True}}
            ]
        },
    )
    with pytest.raises(Refused):
        generations.promote(engine, other, None)
    assert generations.existing(engine, index_name) == [one.pictures]


def test_an_index_from_a_newer_version_is_refused(cli, engine, index_name):
    cli("create-index")
    mark = {"es_cmrm": {"name": index_name, "format": 99, "novelty": 1}}
    engine.request("PUT", f"/{index_name}/_mapping", {"_meta": mark})
    assert "Upgrade es-cmrm" in cli("status", status=1).stderr


def test_rebuilding_gives_the_documents_of_a_fresh_run(
    cli, two_stores, other_model, engine, index_name
):
    cli("index", two_stores[0], "--model", other_model)
    rebuilt = stored(engine, index_name)
    cli("delete-index")
    cli("index", two_stores[0], "--model", other_model)
    cli("index", two_stores[1], "--labels", two_stores[1].parent / "l.csv")
    assert_same_documents(rebuilt, stored(engine, index_name))


def test_what_nothing_uses_is_cleared_up(
    cli, untagged, scenes_model, other_model, tmp_path, engine, index_name
):
    labels = tmp_path / "l.csv"
    with at_home(tmp_path / "home"):
        fingerprints = []
        for word in ("harbour", "meadow", "barn"):
            write_labels(labels, {scene(80): [word], scene(81): ["cat"], scene(82): ["grass"]})
            cli("index", untagged, "--labels", labels, "--preset", "fast", "--retrain")
            fingerprints.append(cli("status", "--json")["fingerprint"])
        assert {path.stem for path in home().glob("models/*.cmrm")} == set(fingerprints[1:])
        killed = generations.create(engine, generations.Record(index_name))
        with at_home(tmp_path / "another"):
            building = generations.create(engine, generations.Record(index_name))
        gone = by_path(engine, index_name)[scene(90)]["content_hash"]
        (untagged / scene(90)).unlink()
        cli("index", untagged, "--prune")
        left = generations.existing(engine, f"{index_name}*")
        assert (killed.pictures in left, building.pictures in left, len(left)) == (False, True, 6)
        with open_cache(home()) as cache:
            assert cache.result(gone, describing(Preset.FAST).name) is None
        cli("delete-index")
        assert not list(home().glob("models/*.cmrm"))


def test_amazon_serverless_is_not_counted_before_writes_show(
    untagged, scenes_model, other_model, engine, proxy, index_name, monkeypatch
):
    if engine.flavour == "elasticsearch":
        pytest.skip("Elasticsearch does not sort on _id, so it cannot stand in for Amazon")
    monkeypatch.setattr(visibility, "POLL_SECONDS", 0)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    amazon = Connection(proxy.url, aws_region="eu-west-1", aws_service="aoss")

    def slow_to_show(request):
        """Writes show only once they have been looked for by their ids, twice running."""
        assert "_refresh" not in request.path
        name = request.path.split("/")[1]
        if request.path.endswith("/_bulk"):
            engine.request("PUT", f"/{name}/_settings", {"refresh_interval": -1})
        if all(b'"ids":{' in (each.body or b"") for each in proxy.requests[-2:]):
            engine.request("POST", f"/{name}/_refresh", ignore_unavailable="true")

    proxy.intercept = slow_to_show
    for model in (scenes_model, other_model):
        assert index(untagged, model=model, index=index_name, url=amazon).indexed == 12
    assert sum(status(index_name, amazon).stores.values()) == 12
    assert [each for each in check(amazon) if each.problem] == []
