"""When much of what a model or an index was made from has vanished, a run stops."""

import pytest

from es_cmrm import MissingInputError, Sources, Training, load_model, status
from es_cmrm.engine.publishing import kept_path
from es_cmrm.learning.retraining import as_before, options_given
from tests.support.archive import Archive
from tests.support.photos import scene, write_labels


@pytest.fixture
def tagged(scenes, tmp_path, index_name, engine_url, engine):
    """Forty labelled pictures. Only the three in `zoo` have the word `zebra`."""
    store = scenes.copy(tmp_path / "tagged", range(37))
    scenes.copy(store / "zoo", range(37, 40))
    rows = {scene(n): scenes.truth[scene(n)] for n in range(37)}
    rows |= {f"zoo/{scene(n)}": ["zebra"] for n in range(37, 40)}
    made = Archive(store, index_name, engine_url, engine)
    sources = Sources(write_labels(tmp_path / "l.csv", rows), block=["coins"])
    made.index(sources, Training("fast"))
    return made


def fingerprint(archive):
    return status(archive.name, archive.url).generation.record.fingerprint


def test_a_label_file_that_was_cut_short_strips_nothing(tagged, cli, tmp_path):
    before, labels = tagged.given(), tmp_path / "l.csv"
    lines = labels.read_text().splitlines(keepends=True)
    for kept in (1, 25):
        labels.write_text("".join(lines[:kept]))
        for options in [(), ("--labels", labels), ("--retrain",)]:
            said = cli("index", tagged.store, *options, status=1).stderr
            assert f"labelled 40 pictures, and now labels {kept - 1}" in said
    with tagged.open() as collection, pytest.raises(MissingInputError):
        collection.add(scene(30))
    assert tagged.given() == before
    cli("index", tagged.store, "--force")
    labels.write_text("".join(lines[:23]))
    tagged.index()
    assert len(tagged.given()) == 22


def test_retraining_stops_while_a_folder_is_not_mounted(tagged, tmp_path):
    before = fingerprint(tagged)
    (tagged.store / "zoo").rename(tmp_path / "unmounted")
    (tagged.store / "zoo").mkdir()
    with pytest.raises(MissingInputError, match=r"zebra.*mounted.*--force"):
        tagged.index(retrain=True)
    assert fingerprint(tagged) == before
    assert "zebra" not in tagged.index(retrain=True, force=True).trained.model.words


def test_retraining_goes_on_after_ordinary_changes(tagged, tmp_path):
    labels = tmp_path / "l.csv"
    labels.write_text(labels.read_text().replace("zebra", "okapi"))
    (tagged.store / scene(0)).unlink()
    assert "okapi" in tagged.index(retrain=True, prune=True).trained.model.words


def test_a_choice_about_embedded_keywords_outlives_its_run():
    earlier = options_given(Sources(embedded=False), Training())
    assert as_before(Sources(), Training(), earlier)[0].embedded is False
    assert as_before(Sources(embedded=True), Training(), earlier)[0].embedded is True


def test_retraining_without_the_models_file_keeps_its_options(tagged):
    kept_path(fingerprint(tagged)).unlink()
    trained = tagged.index(retrain=True).trained
    assert (trained.preset, list(trained.block)) == ("fast", ["coins"])
    assert "coins" not in trained.model.words


@pytest.mark.parametrize(
    "damaged",
    [lambda data: data[: len(data) // 2], lambda data: data[:-8192] + bytes(4096) + data[-4096:]],
    ids=["truncated", "zeroed"],
)
def test_a_damaged_stored_model_is_repaired(tagged, scenes, tmp_path, damaged):
    copy = tmp_path / "copy.cmrm"
    copy.write_bytes(kept_path(fingerprint(tagged)).read_bytes())
    for number, repair in enumerate([{"model": copy}, {"retrain": True}]):
        stored = kept_path(fingerprint(tagged))
        stored.write_bytes(damaged(stored.read_bytes()))
        tagged.index(**repair)
        assert load_model(kept_path(fingerprint(tagged))).fingerprint == fingerprint(tagged)
        scenes.copy(tagged.store, [50 + number])
        assert tagged.index().indexed == 1


def test_an_interrupted_first_run_does_not_look_whole(cli, untagged, scenes_model):
    def interrupt(items, stage, total):
        if stage == "Indexing":
            raise KeyboardInterrupt
        return items

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("es_cmrm.indexing.full_run.tracked", interrupt)
        cli("index", untagged, "--model", scenes_model, status=130)
    assert "unfinished" in cli("status").stdout
    cli("index", untagged, "--limit", 5)
    cli("add", untagged, scene(90))
    assert cli("status", "--json")["unfinished"] == [str(untagged)]
    cli("index", untagged)
    assert cli("status", "--json")["unfinished"] == []
