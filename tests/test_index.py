import csv
import os
import shutil
import subprocess
import zipfile

import pytest
from PIL import Image

from es_cmrm import Sources, Training, index, search
from es_cmrm.features.cache import Cache
from es_cmrm.features.workers import Processes
from tests.support.photos import COMMAND, TAGGED, by_path, run, scene, write_labels
from tests.support.s3 import s3_server

FIRST, SECOND = scene(TAGGED), scene(TAGGED + 1)


def counts(indexed=0, unchanged=0, deleted=0):
    return {"indexed": indexed, "unchanged": unchanged, "deleted": deleted, "failed": []}


@pytest.fixture
def indexed(cli, untagged, scenes_model):
    assert cli("index", untagged, "--model", scenes_model, "--json") == counts(12)
    return untagged


def test_a_new_index_trains_and_a_plain_match_finds_untagged_pictures(
    cli, scenes, engine, index_name
):
    assert cli(
        "index", scenes.photos, "--labels", scenes.labels, "--preset", "fast", "--json"
    ) == counts(120)
    cats = [path for path, words in scenes.truth.items() if "cat" in words]
    tagged = [path for path in cats if path < FIRST]
    body = {"query": {"match": {"words": "Cats"}}, "size": len(cats)}
    hits = engine.request("POST", f"/{index_name}/_search", body)["hits"]["hits"]
    paths = [hit["_source"]["path"] for hit in hits]
    assert sorted(paths[: len(tagged)]) == tagged != cats
    assert sorted(paths) == cats
    found = cli("search", "cat", "--size", len(tagged), "--json")
    assert sorted(hit["path"] for hit in found) == tagged


def test_thirty_pictures_of_three_subjects_are_enough(data, tmp_path, engine_url, index_name):
    subjects, store = ("tiger", "plane", "flowers"), tmp_path / "store"
    with (data / "corel5k" / "train.csv").open() as file:
        truth = {row["image"]: row["keywords"].split(";") for row in csv.DictReader(file)}
    shown = {word: [path for path in truth if word in truth[path]] for word in subjects}
    near = {*subjects, "cat", "jet", "petals", "garden", "plants", "leaf", "tulip", "prop"}
    unrelated = [path for path in truth if not near & set(truth[path])][::37]
    tagged = {path: [word] for word in subjects for path in shown[word][:60:6]}
    new = {word: shown[word][3:60:12] for word in subjects}
    store.mkdir()
    for path in [*tagged, *unrelated, *(path for paths in new.values() for path in paths)]:
        shutil.copy(data / "corel5k" / "train" / path, store)
    where = {"index": index_name, "url": engine_url}
    index(store, Sources(write_labels(tmp_path / "l.csv", tagged)), **where)
    confident = set()
    for word in subjects:
        hits = search(word, size=200, **where)
        assert {hit.path for hit in hits[:10]} == {p for p in tagged if tagged[p] == [word]}
        assert len({hit.path for hit in hits[10:15]} & set(new[word])) >= 4
        confident |= {hit.path for hit in hits if hit.confidence >= 0.5}
    assert len(confident & set(unrelated)) <= len(unrelated) / 10
    assert len(confident - set(unrelated) - set(tagged)) >= 10


def test_unchanged_files_are_not_read(cli, indexed, monkeypatch):
    monkeypatch.setattr(Processes, "submit", None)
    assert cli("index", indexed, "--json") == counts(unchanged=12)


def test_changed_and_new_files_are_updated(cli, indexed, scenes, engine, index_name):
    shutil.copy(indexed / SECOND, indexed / FIRST)
    scenes.copy(indexed / "new", [0])
    assert cli("index", indexed, "--json") == counts(2, 11)
    documents = by_path(engine, index_name)
    assert documents[FIRST]["content_hash"] == documents[SECOND]["content_hash"]
    assert (documents[FIRST]["width"], documents[FIRST]["height"]) == (384, 256)


def test_moves_and_a_new_model_decode_nothing(cli, indexed, other_model, tmp_path, monkeypatch):
    def put_result(cache, content_hash, task, result, put=Cache.put_result):
        assert task.startswith("blobs-"), f"{task} was computed again"
        put(cache, content_hash, task, result)

    monkeypatch.setattr(Cache, "put_result", put_result)
    indexed.rename(tmp_path / "moved")
    indexed.mkdir()
    (tmp_path / "moved").rename(indexed / "2020")
    assert cli("index", indexed, "--prune", "--dry-run", "--json") == counts(12, deleted=12)
    assert cli("index", indexed, "--prune", "--json") == counts(12, deleted=12)
    assert cli("index", indexed, "--model", other_model, "--json") == counts(12)


def test_labels_are_updated_remembered_and_private(cli, indexed, tmp_path, engine, index_name):
    labels = tmp_path / "labels.csv"
    labels.write_text(f"image,keywords,title,price\n{FIRST},People|Pilot One;St. Ives,Harbour,9\n")
    assert cli("index", indexed, "--labels", labels, "--fields", "title", "--json") == counts(1, 11)
    assert cli("index", indexed, "--json") == counts(unchanged=12)
    assert cli("index", indexed, "--labels", labels, "--json") == counts(unchanged=12)
    document = by_path(engine, index_name)[FIRST]
    assert document["manual_keywords"] == ["St. Ives", "Pilot One"]
    assert document["fields"] == {"title": "Harbour"}
    for words in ("pilot one", "st ives"):
        assert [hit["path"] for hit in cli("search", words, "--json")] == [FIRST]
    labels.unlink()
    assert "--forget-labels" in cli("index", indexed, status=1).stderr
    assert cli("index", indexed, "--forget-labels", "--json") == counts(1, 11)
    assert "manual_keywords" not in by_path(engine, index_name)[FIRST]


def test_an_unreadable_picture_is_reported_and_the_rest_go_in(cli, untagged, scenes_model):
    (untagged / "empty.jpg").touch()
    (untagged / "notes.pdf").touch()
    result = cli("index", untagged, "--model", scenes_model, "--json", status=3)
    assert result.pop("skipped") == {".pdf": 1}
    assert result == counts(12) | {"failed": [{"path": "empty.jpg", "reason": "the file is empty"}]}
    assert "1 .pdf" in cli("index", untagged, status=3).stderr


def test_awkward_names_and_two_stores(cli, indexed, tmp_path, engine, index_name):
    deep = indexed.joinpath(*["d" * 200] * 3)
    deep.mkdir(parents=True)
    for place in (deep / "a.jpg", indexed / "cafe\u0301 1.jpg", indexed / os.fsdecode(b"\xff.jpg")):
        shutil.copy(indexed / FIRST, place)
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(indexed / FIRST, FIRST)
    assert cli("index", indexed, "--json") == counts(3, 12)
    assert cli("index", tmp_path / "more.zip", "--prune", "--json") == counts(1)
    assert cli("index", indexed, "--prune", "--json") == counts(unchanged=15)
    assert sorted(cli("status", "--json")["stores"].values()) == [1, 15]


def test_a_bucket(cli, scenes, scenes_model):
    with s3_server() as s3:
        s3.create_bucket(Bucket="indexed")
        for number in range(4):
            s3.upload_file(scenes.photos / scene(number), "indexed", f"a b/{number}.jpg")
        assert cli("index", "s3://indexed", "--model", scenes_model, "--json") == counts(4)
        s3.upload_file(scenes.photos / scene(9), "indexed", "a b/0.jpg")
        s3.delete_object(Bucket="indexed", Key="a b/1.jpg")
        assert cli("index", "s3://indexed", "--prune", "--json") == counts(1, 2, 1)


def test_every_sample_format_indexes(cli, data, scenes_model, engine, index_name):
    report = cli("index", data / "formats", "--model", scenes_model, "--json")
    assert report == counts(24) | {"skipped": {".xmp": 1}}
    assert cli("index", data / "camera", "--json") == counts(6)
    documents = by_path(engine, index_name)
    assert "prairie falcons" in documents["prairie_falcon.jpg"]["manual_keywords"]
    assert documents["Landscape_6.jpg"]["width"] == documents["Landscape_1.jpg"]["width"]
    dated = {"query": {"range": {"taken": {"gte": "2000"}}}}
    count = engine.request("POST", f"/{index_name}/_count", dated)["count"]
    assert count == sum(each.get("taken", "") >= "2000" for each in documents.values()) > 5


def test_embedded_keywords_need_no_option(scenes, tmp_path, engine_url, index_name):
    store = scenes.copy(tmp_path / "store", range(40))
    for path in map(scene, range(30)):
        exif = Image.Exif()
        exif[0x9C9E] = ";".join(scenes.truth[path]).encode("utf-16-le")
        Image.open(store / path).save(store / path, exif=exif)
    index(store, training=Training("fast"), index=index_name, url=engine_url)
    hits = search("grass", size=40, index=index_name, url=engine_url)
    assert "grass" in scenes.truth[next(hit.path for hit in hits if not hit.manual_keywords)]


def test_prune_refuses_a_store_that_looks_unmounted(cli, indexed):
    (indexed / FIRST).unlink()
    assert cli("index", indexed, "--json") == counts(unchanged=11)
    assert cli("index", indexed, "--prune", "--dry-run", "--json") == counts(0, 11, 1)
    assert cli("index", indexed, "--prune", "--json") == counts(0, 11, 1)
    for path in indexed.iterdir():
        path.unlink()
    assert "11 of the 11" in cli("index", indexed, "--prune", status=1).stderr
    assert cli("status", "--json")["pictures"] == 11
    indexed.rmdir()
    assert cli("index", indexed, "--prune", "--force", "--json") == counts(deleted=11)


def test_a_trial_changes_little_or_nothing(cli, untagged, scenes_model, engine, index_name):
    assert cli("index", untagged, "--model", scenes_model, "--dry-run", "--json") == counts(12)
    assert not engine.request("GET", f"/{index_name}*/_alias")
    assert cli("index", untagged, "--model", scenes_model, "--limit", 5, "--json") == counts(5)
    assert cli("index", untagged, "--json") == counts(7, 5)
    cli("index", untagged, "--limit", 5, "--prune", status=2)


def test_expected_failures_are_one_line(cli, untagged, scenes_model, proxy):
    wildcard = run("delete-index", "--index", "*", "--url", proxy.url, status=2)
    proxy.down()
    for result, words in [
        (cli("index", untagged / "absent", status=1), "Cannot find the store"),
        (cli("search", "cat", status=1), "es-cmrm index STORE"),
        (run("search", "cat", "--url", proxy.url, status=1), proxy.url),
        (wildcard, "cannot name an index"),
    ]:
        (line,) = result.stderr.splitlines()
        assert words in line


def test_a_name_is_found_whatever_it_resembles(cli, indexed, tmp_path):
    names = {FIRST: ["People|Flowers"], SECOND: ["People|flowers"]}
    cli("index", indexed, "--labels", write_labels(tmp_path / "l.csv", names))
    for words, method in [("Flowers", "pacmrm"), ("FLOWERS", "best")]:
        found = cli("search", words, "--method", method, "--json")
        assert {hit["path"] for hit in found[:2]} == {FIRST, SECOND}
    found = cli("search", "FLOWERS", "--method", "facmrm", "--json")
    assert {hit["path"] for hit in found} >= {FIRST, SECOND}
    cli("search", os.fsdecode(b"caf\xe9"), status=2)


def test_a_damaged_sidecar_costs_only_its_keywords(cli, untagged, scenes_model):
    (untagged / f"{FIRST}.xmp").write_text("<x:xmpmeta broken")
    for indexed in (12, 1):
        report = cli("index", untagged, "--model", scenes_model, "--json", status=3)
        assert report["indexed"] == indexed
        assert [each["path"] for each in report["failed"]] == [f"{FIRST}.xmp"]


def test_the_locale_does_not_change_a_path(cli, indexed, engine_url, index_name):
    (indexed / FIRST).rename(indexed / "café.jpg")
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    where = "--index", index_name, "--url", engine_url
    subprocess.run([*COMMAND, "index", indexed, "--prune", *where], env=environment, check=True)
    assert cli("index", indexed, "--prune", "--json") == counts(unchanged=12)


def test_exclusions_are_remembered(cli, untagged, scenes, scenes_model):
    scenes.copy(untagged / "rejects", [0, 1])
    assert cli(
        "index", untagged, "--model", scenes_model, "--exclude", "rejects/", "--json"
    ) == counts(12)
    assert cli("index", untagged, "--json") == counts(unchanged=12)
    assert "no such picture" in cli("add", untagged, f"rejects/{scene(0)}", status=3).stderr
    assert cli("index", untagged, "--exclude", "", "--json") == counts(2, 12)


def test_editors_fields_are_indexed_and_places_only_when_asked_for(
    cli, indexed, engine, index_name
):
    exif = Image.Exif()
    exif.update(
        {0x013B: "A. Maker", 0x8298: "© 2020 A. Maker".encode(), 0x0110: "EOS R5", 0x4746: 0}
    )
    exif[0x8825] = {1: "N", 2: (50.0, 30.0, 0.0), 3: "W", 4: (5.0, 15.0, 0.0)}
    Image.open(indexed / FIRST).save(indexed / FIRST, exif=exif)
    near = {"query": {"geo_distance": {"distance": "1km", "gps": {"lat": 50.5, "lon": -5.25}}}}
    for options, found in [((), 0), (("--gps",), 1), ((), 1), (("--no-gps",), 0)]:
        cli("index", indexed, *options)
        assert engine.request("POST", f"/{index_name}/_count", near)["count"] == found
    document = by_path(engine, index_name)[FIRST]
    assert "gps" not in document
    assert [document[name] for name in ("creator", "rights", "camera", "rating")] == [
        ["A. Maker"],
        "© 2020 A. Maker",
        "EOS R5",
        0,
    ]


def test_a_label_files_rejection_takes_a_word_away(cli, indexed, tmp_path, engine, index_name):
    word = by_path(engine, index_name)[FIRST]["keywords"][0]
    labels = tmp_path / "labels.csv"
    labels.write_text(f"ImageID,LabelName,Confidence\n{FIRST},{word},0\n{SECOND},{word},1\n")
    cli("index", indexed, "--labels", labels)
    document = by_path(engine, index_name)[FIRST]
    assert (document["rejected_keywords"], word in document["word_weights"]) == ([word], False)
