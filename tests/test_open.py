"""The default preset, from the commands down: any word and any sentence, with tags or none."""

import json
import shutil
from importlib.resources import files
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from benchmarks.arrays import descriptions
from es_cmrm import Searcher, Sources, annotate, audit, duplicates, index, load_model, search, train
from es_cmrm.choices import CONFIDENT, Preset
from es_cmrm.engine.mappings import confidence_by_feature
from es_cmrm.errors import ModelError
from es_cmrm.models.glossary import NEAR_SYNONYMS
from es_cmrm.review.changes import Changes
from es_cmrm.review.gallery import Gallery
from es_cmrm.sources.tables.labels import read_labels
from tests.support.engines import scratch_name
from tests.support.photos import by_path, run, scene, write_labels

COUNT, TAGGED = 48, 24


@pytest.fixture(scope="module")
def store(scenes, tmp_path_factory):
    return scenes.copy(tmp_path_factory.mktemp("open") / "photos", range(COUNT))


@pytest.fixture(scope="module")
def bare(store, engine, engine_url):
    """An index of pictures that have no tags at all."""
    with scratch_name(engine) as name:
        assert index(store, index=name, url=engine_url).indexed == COUNT
        yield Searcher(name, engine_url)


@pytest.fixture(scope="module")
def taught(scenes, store, engine, engine_url):
    """An index whose owner says `KX7` for a rocket, `cats`, and lists a word with no example."""
    spelled = {"rocket": "KX7", "cat": "cats"}
    labels = {scene(n): [spelled.get(w, w) for w in scenes.truth[scene(n)]] for n in range(TAGGED)}
    labels = {path: [w for w in words if w != "motorcycle"] for path, words in labels.items()}
    labels[scene(0)] += ["Royalty Free", "2019"]
    (words := store.with_name("words.txt")).write_text("KX7\nMotorrad, Krad\n")
    sources = Sources(write_labels(store.with_name("labels.csv"), labels), vocabulary=words)
    with scratch_name(engine) as name:
        index(store, sources, index=name, url=engine_url)
        yield Searcher(name, engine_url)


def matched(searcher, text, size=3, field="words"):
    untagged = searcher.served().queries.untagged()
    query = {"bool": {"must": {"match": {field: text}}, "filter": untagged}}
    hits = searcher.served().search({"query": query, "size": size})["hits"]["hits"]
    return [hit["_source"]["path"] for hit in hits]


def found(searcher, text, method=None, size=3, **options):
    return [
        hit.path for hit in searcher.send(searcher.query(text, method, size=size, **options))[0]
    ]


def all_show(scenes, paths, *words):
    return bool(paths) and all(set(words) <= set(scenes.truth[path]) for path in paths)


@pytest.mark.parametrize(
    ("word", "subject"),
    [
        ("cat", "cat"),
        ("kitty", "cat"),
        ("animals", "cat"),
        ("motorbike", "motorcycle"),
        ("temple", "pagoda"),
    ],
)
def test_match_finds_words_that_nobody_used(scenes, bare, word, subject):
    assert all_show(scenes, matched(bare, word), subject)


def test_a_match_means_something(scenes, bare):
    cats = [path for path in map(scene, range(COUNT)) if "cat" in scenes.truth[path]]
    assert set(cats) <= set(matched(bare, "cat", COUNT))
    assert not matched(bare, "giraffe")


@pytest.mark.parametrize(
    "text", ["a cat next to a motorbike on a lawn", "eine Katze und ein Motorrad im Gras"]
)
def test_a_sentence_in_any_language(scenes, bare, text):
    assert all_show(scenes, found(bare, text, size=1), "cat", "motorcycle", "grass")


def test_exclusions_and_alternatives(scenes, bare, engine_url):
    where = "--index", bare.index, "--url", engine_url, "--size", 3, "--json"
    hits = json.loads(run("search", "cat", "-grass", *where).stdout)
    assert [{"cat", "grass"} & set(scenes.truth[hit["path"]]) for hit in hits] == [{"cat"}] * 3
    assert not any("astronaut" in scenes.truth[path] for path in found(bare, "no people", size=10))
    either = [set(scenes.truth[path]) for path in found(bare, "cat OR motorcycle", size=12)]
    assert all(words & {"cat", "motorcycle"} for words in either)
    assert {"cat", "motorcycle"} <= set().union(*either)


@pytest.mark.parametrize("text", ["a cup of coffee on gravel", 'rocket OR "cat" -grass'])
def test_the_stored_template_gives_the_same_scores(bare, text):
    query = bare.query(text, size=8, filters=[{"bool": {"must_not": {"term": {"path": scene(1)}}}}])
    theirs = bare.engine.request("POST", f"/{bare.index}/_search/template", query.template)
    ours = {hit.id: hit.score for hit in bare.send(query)[0]}
    assert {hit["_id"]: hit["_score"] for hit in theirs["hits"]["hits"]} == pytest.approx(ours)


@pytest.mark.parametrize("method", ["pacmrm", "drcmrm", "rescore", "facmrm"])
def test_every_method_works_on_general_words(scenes, bare, method):
    assert all_show(scenes, found(bare, "motorcycle", method, size=2), "motorcycle")


def test_keywords_are_general_words_without_near_synonyms(bare):
    glossary = bare.model(bare.served()).model.glossary
    for document in by_path(bare.engine, bare.index).values():
        assert len(document["keywords"]) == 5
        for field in ("keywords", "confident_keywords"):
            directions = glossary.directions[[glossary.words.index(w) for w in document[field]]]
            assert np.triu(directions @ directions.T, 1).max(initial=0) <= NEAR_SYNONYMS


def test_a_person_is_never_given_an_apes_name(bare):
    trained = bare.model(bare.served())
    photo = (files("skimage") / "data" / "astronaut.png").read_bytes()
    (picture,) = annotate(photo, trained, top=10).pictures
    assert "astronaut" in picture.words
    apes = {trained.model.words[column] for column in trained.model.apes.columns}
    assert {"gorilla", "monkey", "chimpanzee"} <= apes
    index = bare.served()
    assert not index.find(index.queries.every([index.queries.holding([*apes])]), ["path"], 1)


def test_the_owners_words_are_learned_beside_the_general_ones(scenes, taught):
    assert all_show(scenes, matched(taught, "KX7", 2), "rocket")
    assert all_show(scenes, matched(taught, "kitty", 2), "cat")
    assert all_show(scenes, matched(taught, "temple", 2))
    for word in ("Motorrad", "Krad"):
        assert all_show(scenes, matched(taught, word, 2), "motorcycle")


def test_facets_hold_the_owners_words_alone_and_ignore_case(scenes, taught):
    trained = taught.model(taught.served())
    own = set(trained.model.own_words)
    assert set(trained.left_out) == {"Royalty Free", "2019"}
    for document in by_path(taught.engine, taught.index).values():
        shown = {*document["keywords"], *document["confident_keywords"]}
        assert shown <= {*own, *document.get("manual_keywords", ())}
        assert confidence_by_feature(document["confidence"]).keys() - set(map(str.lower, own))
    assert all_show(scenes, matched(taught, "CATS", 2, "confident_keywords"), "cat")


def test_tagged_pictures_come_first_and_are_ranked_among_themselves(scenes, taught):
    cats = [path for path in map(scene, range(TAGGED)) if "cat" in scenes.truth[path]]
    hits, _ = taught.send(taught.query("cat", "pacmrm", size=len(cats)))
    assert {hit.path for hit in hits} == set(cats)
    assert len({hit.score for hit in hits}) > len(cats) / 2


def test_status_and_audit_speak_of_the_owners_words(store, taught, engine_url):
    status = json.loads(
        run("status", "--index", taught.index, "--url", engine_url, "--json").stdout
    )
    assert status["general_words"] > 7000 > 20 > len(status["words"])
    assert status["validation"]["new"]["map"]["1"] > 0
    assert audit(store, Sources(store.with_name("labels.csv")), top=3).missing


def test_a_word_list_alone_is_a_model(scenes, store, tmp_path):
    (words := tmp_path / "words.txt").write_text("cat\nmotorcycle\ncoffee\n")
    train(store, tmp_path / "m", Sources(vocabulary=words, general_words=False))
    assert load_model(tmp_path / "m").model.words == ("cat", "coffee", "motorcycle")
    cat = next(path for path in map(scene, range(COUNT)) if scenes.truth[path][:-1] == ["cat"])
    (picture,) = annotate(store / cat, tmp_path / "m", top=1).pictures
    assert list(picture.words) == ["cat"]
    with pytest.raises(ModelError, match="no words"):
        train(store, tmp_path / "m", Sources(general_words=False))


def test_one_picture_and_one_keyword_are_enough(scenes, tmp_path):
    store = scenes.copy(tmp_path / "store", [0])
    labels = write_labels(tmp_path / "labels.csv", {scene(0): ["garden"]})
    model = train(store, tmp_path / "m", Sources(labels, block=["dog*"])).trained.model
    assert model.own_words == ("garden",)
    assert "cat" in model.words
    assert "dog" not in model.words


@pytest.mark.parametrize("preset", ["open", "fast"])
def test_copies_find_their_originals(
    scenes, scenes_model, store, bare, preset, cli, index_name, engine_url, tmp_path
):
    folder = shutil.copytree(store, tmp_path / "store")
    shutil.copy(folder / scene(5), folder / "same.jpg")
    Image.open(folder / scene(9)).resize((288, 192)).save(folder / "small.jpg", quality=70)
    model = scenes_model if preset == "fast" else bare.served().record.model
    cli("index", folder, "--model", model)
    where = {"index": index_name, "url": engine_url}
    groups = [[each.path for each in group] for group in duplicates(**where)]
    assert groups == [["same.jpg", scene(5)], [scene(9), "small.jpg"]]
    best = cli("search", "--like", folder / "same.jpg", "--size", 2, "--json")
    assert {hit["path"] for hit in best} == {"same.jpg", scene(5)}
    assert best[0].keys() == cli("search", "cat", "--json")[0].keys()
    Image.open(folder / scene(20)).crop((10, 8, 374, 248)).save(cropped := BytesIO(), "JPEG")
    assert search(like=cropped.getvalue(), size=1, **where)[0].path == scene(20)


def test_a_group_tag_says_nothing_against_another_word(scenes, store, index_name, engine_url):
    where = {"index": index_name, "url": engine_url}
    index(store, **where)
    cats = [path for path in map(scene, range(COUNT)) if "cat" in scenes.truth[path]]
    gallery = Gallery(store, **where)
    for word, paths in {"cat": cats[:5], "pet": cats[5:]}.items():
        ids = [each.id for each in gallery.at(gallery.store(), paths).values()]
        Changes(gallery).decide(ids, {word: True}, {})
    gallery.close()
    index(store, retrain=True, **where)
    documents = by_path(gallery.searcher.engine, index_name)
    assert {path for path in documents if "cat" in documents[path]["confident_keywords"]} == {*cats}


@pytest.mark.parametrize("text", ["criminal", "a terrorist", "gorilla"])
def test_an_insult_finds_no_people(scenes, bare, text):
    assert not any("astronaut" in scenes.truth[path] for path in found(bare, text, size=10))


def test_a_few_examples_cost_a_word_nothing(scenes, store, tmp_path):
    showing = {
        word: [path for path in map(scene, range(COUNT)) if scenes.truth[path][:-1] == [word]]
        for word in ("astronaut", "coffee", "motorcycle")
    }
    labels = {path: ["coffee", "cup"] for path in showing["coffee"]}
    labels |= {path: ["motorcycle"] for path in showing["motorcycle"]}
    labels[showing["astronaut"][0]] = ["people"]
    train(store, tmp_path / "m", Sources(write_labels(tmp_path / "labels.csv", labels)))
    others = [store / path for path in showing["astronaut"][1:]]
    for picture in annotate(others, tmp_path / "m").pictures:
        assert picture.confidence["people"] >= CONFIDENT


def test_two_tagged_shoots_lend_their_subjects_to_no_other(data, tmp_path):
    corel, labels = data / "corel5k", {}
    keywords = read_labels(corel / "train.csv")
    for subject, shoot in {"tigers": 108, "horses": 113, "planes": 10, "cars": 21}.items():
        (tmp_path / "store" / subject).mkdir(parents=True)
        names = sorted(name for name in keywords if int(name.partition(".")[0]) // 1000 == shoot)
        for name in names[:16]:
            shutil.copy(corel / "train" / name, tmp_path / "store" / subject)
        if shoot > 100:
            labels |= {f"{subject}/{name}": keywords[name].keywords for name in names[:11]}
    sources = Sources(write_labels(tmp_path / "labels.csv", labels))
    train(tmp_path / "store", tmp_path / "model", sources)
    trained = load_model(tmp_path / "model")
    described = descriptions(tmp_path / "store", Preset.OPEN)
    annotations = trained.annotate([each.features for each in described.values()])
    folders = np.array([path.partition("/")[0] for path in described])
    for word, subject in {"cat": "tigers", "tiger": "tigers", "horses": "horses"}.items():
        column = annotations.words.index(word)
        assert set(folders[[column in each for each in annotations.captions()]]) == {subject}
        assert annotations.stored[folders == subject, column].all()
        assert annotations.stored[folders != subject, column].sum() <= 2
