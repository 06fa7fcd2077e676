import pytest

from es_cmrm.engine import generations
from tests.support.photos import TAGGED, scene, stored, write_labels

PATHS = [scene(TAGGED + number) for number in range(12)]
ENRICH = "--enrich", "--path-field", "file.name"


@pytest.fixture
def theirs(engine, index_name):
    """An owner's index, with strict mappings and routing, that lacks the last picture."""
    properties = {
        "file": {"properties": {"name": {"type": "keyword"}}},
        "title": {"type": "text"},
        "rights": {"type": "object", "enabled": False},
    }
    mappings = {"dynamic": "strict", "_meta": {"owner": 1}, "properties": properties}
    engine.request(
        "PUT", f"/{index_name}", {"mappings": mappings, "settings": {"number_of_shards": 2}}
    )
    for number, path in enumerate([*PATHS[:-1], "elsewhere.jpg"]):
        document = {
            "file": {"name": f"/srv/assets/{path}"},
            "title": "Café «1»",
            "rights": {"fee": 1.5, "until": None, "ids": [2**60 + 1]},
        }
        engine.request("PUT", f"/{index_name}/_doc/asset-{number}", document, routing="r")
    return stored(engine, index_name)


def without_ours(documents):
    return {id: {k: v for k, v in each.items() if k != "cmrm"} for id, each in documents.items()}


def test_documents_keep_every_field_and_become_searchable(
    cli, theirs, untagged, scenes, scenes_model, engine, index_name
):
    said = cli("index", untagged, "--model", scenes_model, *ENRICH)
    assert f"1 pictures have no document in {index_name} ({PATHS[-1]})" in said.stderr
    documents = stored(engine, index_name)
    assert without_ours(documents) == theirs
    assert sum("cmrm" in each for each in documents.values()) == 11
    mapping = engine.request("GET", f"/{index_name}/_mapping")[index_name]["mappings"]
    assert mapping["_meta"] == {"owner": 1}
    body = {"query": {"match": {"cmrm.words": "Cats"}}}
    best = engine.request("POST", f"/{index_name}/_search", body)["hits"]["hits"][0]["_source"]
    assert "cat" in scenes.truth[best["cmrm"]["path"]]
    for method in ("pacmrm", "rescore", "drcmrm"):
        assert "cat" in scenes.truth[cli("search", "cat", "--method", method, "--json")[0]["path"]]
    params = {"words": [stored(engine, f"{index_name}-words")["cat"]]}
    found = engine.request(
        "POST", f"/{index_name}/_search/template", {"id": "es-cmrm-rescore", "params": params}
    )
    assert "cat" in scenes.truth[found["hits"]["hits"][0]["_source"]["cmrm"]["path"]]


def test_overwritten_fields_are_restored(cli, theirs, untagged, scenes_model, engine, index_name):
    cli("index", untagged, "--model", scenes_model, *ENRICH)
    enriched = stored(engine, index_name)
    engine.request("PUT", f"/{index_name}/_doc/asset-3", theirs["asset-3"], routing="r")
    report = cli("index", untagged, "--json")
    assert (report["indexed"], report["unchanged"]) == (1, 10)
    assert (
        stored(engine, index_name)["asset-3"]["cmrm"]["blobs"]
        == enriched["asset-3"]["cmrm"]["blobs"]
    )


def test_a_new_model_replaces_our_words_whole(
    cli, theirs, untagged, scenes_model, tmp_path, engine, index_name
):
    cli("index", untagged, "--model", scenes_model, *ENRICH)
    labels = write_labels(tmp_path / "l.csv", {PATHS[0]: ["one"], PATHS[1]: ["two"]})
    cli("index", untagged, "--retrain", "--labels", labels)
    ours = [each["cmrm"] for each in stored(engine, index_name).values() if "cmrm" in each]
    assert {word for each in ours for word in each["word_weights"]} == {"one", "two"}


def test_pruning_and_deleting_take_only_our_fields(
    cli, theirs, untagged, scenes_model, engine, index_name
):
    cli("index", untagged, "--model", scenes_model, *ENRICH)
    (untagged / PATHS[0]).unlink()
    assert cli("index", untagged, "--prune", "--json")["deleted"] == 1
    assert stored(engine, index_name)["asset-0"] == theirs["asset-0"]
    cli("delete-index")
    assert stored(engine, index_name) == theirs
    assert generations.existing(engine, f"{index_name}*") == [index_name]


@pytest.mark.parametrize(
    ("mappings", "reason"),
    [
        ({"_source": {"excludes": ["secret"]}}, "whole _source"),
        ({"_source": {"enabled": False}}, "whole _source"),
        ({"properties": {"cmrm": {"type": "keyword"}}}, "another --namespace"),
    ],
)
def test_an_index_that_would_be_damaged_is_refused(
    cli, untagged, scenes_model, engine, index_name, mappings, reason
):
    engine.request("PUT", f"/{index_name}", {"mappings": mappings})
    assert reason in cli("index", untagged, "--model", scenes_model, "--enrich", status=1).stderr
    assert generations.existing(engine, f"{index_name}*") == [index_name]


def test_the_same_index_supplies_the_keywords_matched_by_id(
    cli, scenes, tmp_path, engine, index_name
):
    store = scenes.copy(tmp_path / "store", range(40))
    for number in range(40):
        tags = scenes.truth[scene(number)] if number < 30 else []
        engine.request("PUT", f"/{index_name}/_doc/{scene(number)}", {"meta.tags": tags}, refresh=True)
    source = "--from-index", index_name, "--keywords-field", "meta.tags"
    cli("index", store, "--enrich", *source, "--preset", "fast")
    ours = stored(engine, index_name)
    assert ours[scene(0)]["cmrm"]["manual_keywords"] == scenes.truth[scene(0)]
    right = [ours[p]["cmrm"]["keywords"][0] in scenes.truth[p] for p in map(scene, range(30, 40))]
    assert sum(right) >= 9
