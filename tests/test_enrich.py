import shutil

import pytest

from es_cmrm.engine import generations
from es_cmrm.engine.connection import connect
from es_cmrm.engine.pictures.enrichment import check_enrichable
from es_cmrm.errors import EngineError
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
    assert f"no document for 1 picture in {index_name} ({PATHS[-1]})" in said.stderr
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
    labels = write_labels(tmp_path / "l.csv", {PATHS[0]: ["harbour"], PATHS[1]: ["meadow"]})
    cli("index", untagged, "--retrain", "--labels", labels)
    ours = [each["cmrm"] for each in stored(engine, index_name).values() if "cmrm" in each]
    assert {word for each in ours for word in each["word_weights"]} == {"harbour", "meadow"}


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


def test_the_same_index_supplies_the_keywords(cli, scenes, tmp_path, engine, index_name):
    store = scenes.copy(tmp_path / "store", range(40))
    for number in range(40):
        tags = scenes.truth[scene(number)] if number < 30 else []
        engine.request(
            "PUT", f"/{index_name}/_doc/{scene(number)}", {"meta.tags": tags}, refresh=True
        )
    source = "--from-index", index_name, "--keywords-field", "meta.tags"
    cli("index", store, "--enrich", *source, "--preset", "fast")
    ours = stored(engine, index_name)
    assert ours[scene(0)]["cmrm"]["manual_keywords"] == scenes.truth[scene(0)]
    right = [ours[p]["cmrm"]["keywords"][0] in scenes.truth[p] for p in map(scene, range(30, 40))]
    assert sum(right) >= 9


def test_a_document_that_names_another_picture_loses_our_fields(
    cli, theirs, untagged, scenes_model, engine, index_name
):
    cli("index", untagged, "--model", scenes_model, *ENRICH)
    for id, name in [("asset-0", "other.jpg"), ("asset-1", PATHS[-1])]:
        change = {"doc": {"file": {"name": f"/srv/assets/{name}"}}}
        engine.request("POST", f"/{index_name}/_update/{id}", change, routing="r")
    cli("index", untagged)
    documents = stored(engine, index_name)
    assert "cmrm" not in documents["asset-0"]
    assert documents["asset-1"]["cmrm"]["path"] == PATHS[-1]


def test_only_a_store_that_is_gone_gives_up_its_documents(
    cli, theirs, untagged, scenes_model, other_model, tmp_path
):
    first = "index", untagged, "--model", scenes_model, *ENRICH, "--json"
    assert cli(*first, "--dry-run") == cli(*first)
    assert cli("index", untagged, "--model", other_model, "--dry-run", "--json")["indexed"] == 11
    shutil.copytree(untagged, tmp_path / "moved")
    assert cli("index", tmp_path / "moved", "--json")["indexed"] == 0
    shutil.rmtree(untagged)
    assert cli("index", tmp_path / "moved", "--json")["indexed"] == 11


def test_deleting_reports_a_document_that_keeps_our_fields(
    cli, untagged, scenes_model, engine, index_name
):
    engine.request("PUT", f"/{index_name}", {"mappings": {"dynamic": False}})
    engine.request("PUT", f"/{index_name}/_doc/{PATHS[0]}", {"x": "abc"})
    cli("index", untagged, "--model", scenes_model, "--enrich")
    engine.request("PUT", f"/{index_name}/_mapping", {"properties": {"x": {"type": "integer"}}})
    assert "stay in 1 document of" in cli("delete-index", status=1).stderr
    assert generations.find(engine, index_name)


def test_an_index_that_allows_no_scripted_update_is_refused(engine, proxy, index_name):
    engine.request("PUT", f"/{index_name}")
    about = {"mappings": {"properties": {"text": {"type": "semantic_text"}}}, "settings": {}}
    proxy.intercept = lambda request: (
        (200, {index_name: about}) if request.path == f"/{index_name}" else None
    )
    with pytest.raises(EngineError, match="semantic_text"):
        check_enrichable(connect(proxy.url), index_name, "cmrm", ours=False)


def reindexed(engine, name, mappings, **source):
    """What an owner does to change a mapping: copy the documents, and move the name."""
    new = f"{name}-v{len(generations.existing(engine, f'{name}-v*')) + 2}"
    engine.request("PUT", f"/{new}", {"mappings": mappings})
    for id, document in stored(engine, name).items():  # The embedded node has no _reindex.
        kept = {
            key: value for key, value in document.items() if key not in source.get("excludes", ())
        }
        engine.request("PUT", f"/{new}/_doc/{id}", kept)
    (old,) = generations.existing(engine, name)
    actions = [{"remove_index": {"index": old}}, {"add": {"index": new, "alias": name}}]
    engine.request("POST", "/_aliases", {"actions": actions})


def test_a_reindex_that_drops_our_mappings_is_repaired(
    cli, theirs, untagged, scenes_model, engine, index_name
):
    cli("index", untagged, "--model", scenes_model, *ENRICH)
    before = {hit["path"] for hit in cli("search", "cat", "--size", 3, "--json")}
    reindexed(engine, index_name, {"dynamic": False})
    assert cli("index", untagged, "--json")["indexed"] == 11
    assert {hit["path"] for hit in cli("search", "cat", "--size", 3, "--json")} == before
    assert cli("index", untagged, "--json")["unchanged"] == 11


def test_a_reindex_that_guesses_our_mappings_stops_the_run_with_a_remedy_that_works(
    cli, theirs, untagged, scenes_model, engine, index_name
):
    cli("index", untagged, "--model", scenes_model, *ENRICH)
    reindexed(engine, index_name, {})
    said = cli("index", untagged, status=1).stderr
    assert '"excludes": ["cmrm"]' in said
    cli("delete-index")
    cli("index", untagged, "--model", scenes_model, *ENRICH, "--namespace", "seen")
    assert cli("search", "cat", "--json")
    assert not any("cmrm" in each for each in stored(engine, index_name).values())


@pytest.mark.parametrize("kind", ["query_string", "simple_query_string", "multi_match"])
def test_searches_that_name_no_field_find_what_they_did(
    cli, untagged, scenes_model, engine, index_name, kind
):
    def found(text):
        engine.refresh(index_name)
        reply = engine.request("POST", f"/{index_name}/_search", {"query": {kind: {"query": text}}})
        return [hit["_id"] for hit in reply["hits"]["hits"]]

    for number, path in enumerate(PATHS):
        document = {"about": {"title": "a cat" if number == 5 else "a view"}, "year": 2000}
        engine.request("PUT", f"/{index_name}/_doc/{path}", document)
    cli("index", untagged, "--model", scenes_model, "--enrich", "--namespace", "_cmrm")
    assert (found("cat"), found("grass"), len(found("2000"))) == ([PATHS[5]], [], 10)
    assert cli("search", "cat", "--json")
    cli("delete-index")
    assert "pass over year" in cli("index", untagged, "--model", scenes_model, "--enrich").stderr
    assert (found("cat"), found("grass")) == ([PATHS[5]], [])
    engine.request("POST", f"/{index_name}/_update/{PATHS[6]}", {"doc": {"note": "grass"}})
    cli("index", untagged)
    assert found("grass") == [PATHS[6]]
    cli("delete-index")
    assert (
        "query"
        not in engine.request("GET", f"/{index_name}/_settings")[index_name]["settings"]["index"]
    )
