"""An `open` index keeps its long fields out of `_source`, and nothing may lose words by that."""

import pytest

from es_cmrm import Searcher
from tests.support.photos import scene, stored

COUNT = 12


@pytest.fixture
def store(cli, scenes, tmp_path):
    folder = scenes.copy(tmp_path / "photos", range(COUNT))
    cli("index", folder)
    return folder


@pytest.fixture
def scores(engine, index_name):
    """Each picture's score for a sentence, which takes its words and its vector."""

    def by_path():
        searcher = Searcher(index_name, engine)
        matched, _ = searcher.send(searcher.query("cat, grass, animal, outdoor", "pacmrm", size=99))
        ranked, _ = searcher.send(searcher.query("a cat that sits on a lawn", size=99))
        return [{hit.path: round(hit.score, 3) for hit in hits} for hits in (matched, ranked)]

    return by_path


def test_the_long_fields_are_searched_but_not_stored(store, scores, engine, index_name):
    assert all(scores())
    for document in stored(engine, index_name).values():
        assert {"keywords", "confidence"} <= document.keys()
        assert document.keys().isdisjoint({"words", "word_weights", "vector"})


def test_the_next_run_mends_a_document_that_someone_updated(cli, store, scores, engine, index_name):
    before = scores()
    engine.request("POST", f"/{index_name}/_update_by_query", refresh=True)
    assert scores() != before
    for command in (["status"], ["search", "cat"]):
        assert f"words from {COUNT} of the pictures of {store}" in cli(*command).stderr
    assert cli("index", store, "--json")["indexed"] == COUNT
    assert scores() == before
    assert "_update" not in cli("status").stderr


def test_a_renamed_store_keeps_its_words_without_a_full_run(cli, store, scores, tmp_path):
    before = scores()
    cli("index", store.rename(tmp_path / "renamed"), "--limit", 1)
    assert scores() == before
    assert cli("index", tmp_path / "renamed", "--json")["unchanged"] == COUNT


def test_so_does_the_generation_that_a_rollback_serves(cli, store, scores, tmp_path):
    before = scores()
    cli("index", store, "--retrain", "--block", "cat")
    cli("index", store.rename(tmp_path / "renamed"))
    cli("rollback")
    assert scores() == before


def test_a_model_change_carries_over_another_stores_sketches(cli, store, scenes, tmp_path):
    other = scenes.copy(tmp_path / "other", [COUNT, COUNT + 1])
    cli("index", other)
    cli("index", store, "--retrain", "--block", "cat")
    (best,) = cli("search", "--like", other / scene(COUNT), "--size", 1, "--json")
    assert (best["path"], best["score"] > 2.4) == (scene(COUNT), True)
