"""From text to terms, from terms to concepts, and the concepts file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from es_cmrm.errors import InputError, UsageError
from es_cmrm.evidence.tally import text_evidence
from es_cmrm.sources.tables.concepts import read_concepts
from es_cmrm.text.concepts import Analyser
from es_cmrm.text.mentions import Weighting


def words(said, analyser=None, **weighting):
    return text_evidence(said, analyser or Analyser("english"), Weighting(**weighting)).words


def on_pictures(query, count, user=lambda _: None):
    return [(f"{n}.jpg", query, 1, user(n)) for n in range(count)]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Free pictures of TIGERS, hd", ("tigers",)),
        ("close-up f-16 dog's", ("close-up", "f-16", "dog")),
        ("someone@example.org https://example.org/a 2024 ab123456 cat", ("cat",)),
        ("cat cat", ("cat",)),
        ("猫", ("猫",)),
    ],
)
def test_terms_leave_out_filler_addresses_and_numbers(text, terms):
    assert Analyser("english").terms(text) == terms


def test_a_keyword_is_found_by_its_stem_and_as_a_phrase():
    analyser = Analyser("english", ["Polar Bear", "bear", "horses", "stockings"])
    assert analyser.terms("polar bears and a horse, stock") == ("Polar Bear", "horses")
    assert analyser.terms("bears polar") == ("bear", "polar")


def test_names_and_their_parts_are_no_terms():
    analyser = Analyser("english", ["Lake Geneva", "lake"], names=["Lake Geneva"])
    assert analyser.terms("lake geneva swans") == ("swans",)
    assert analyser.terms("geneva lakes") == ("lake",)


def test_only_listed_concepts_are_learned_and_synonyms_expand_them():
    concepts = {"car": ["automobile"], "hot dog": [], "dog": [], "animal": ["dog"]}
    analyser = Analyser("english", ["Cars"], concepts=concepts)
    assert analyser.terms("automobiles hot dogs") == ("Cars", "hot dog")
    said = [*on_pictures("dogs", 1), *on_pictures("tiger", 9)]
    assert words(said, analyser) == ("animal", "dog")


def test_spellings_of_a_stem_are_one_concept_under_the_commonest():
    said = [*on_pictures("horse", 3), *on_pictures("horses", 5)]
    assert words(said) == ("horses",)
    assert words(said, Analyser("none"), min_users=3) == ("horse", "horses")
    french = [*on_pictures("photos de chevaux", 5), *on_pictures("le cheval", 2)]
    assert words(french, Analyser("french")) == ("chevaux",)
    with pytest.raises(UsageError, match="No stemmer"):
        Analyser("klingon")


def test_a_term_needs_several_users_or_else_several_pictures():
    assert words([*on_pictures("tiger", 5), *[("0.jpg", "secret", 900, None)] * 9]) == ("tiger",)
    said = [
        *on_pictures("tiger", 3, str),
        *on_pictures("tigers", 2, lambda n: f"other {n}"),
        *on_pictures("secret", 50, lambda n: str(n % 4)),
        *on_pictures("secrets", 50, lambda n: str(n % 4)),
        *on_pictures("unsigned", 50),
    ]
    assert words(said) == ("tiger",)


def test_the_most_used_concepts_are_kept():
    said = [*on_pictures("ant", 5), *on_pictures("bee", 7), *on_pictures("cat", 6)]
    assert words(said, max_concepts=2) == ("bee", "cat")


@given(st.text())
def test_any_text_gives_distinct_terms(text):
    terms = Analyser("english", ["polar bear", "c++", "?"], ["a-b"]).terms(text)
    assert all(terms)
    assert len(set(terms)) == len(terms)


@pytest.mark.parametrize(
    "text",
    [
        "# Ours\ncar: automobile, motor car\n\npolar bear\n",
        '\ufeffconcept,synonyms\r\ncar,"automobile, motor car"\r\npolar bear,\r\n',
        "Our list\nSynonyms;Concept;Remarks\nautomobile, motor car;car;new\n;polar bear;\n",
        "```text\ncar: automobile, motor car\npolar bear\n```\n",
        "concept\ncar, automobile, motor car\npolar bear\n",
        "car\tautomobile\npolar  bear\nCAR = motor car",
    ],
)
def test_concepts_files(tmp_path, text):
    (tmp_path / "concepts").write_bytes(text.encode())
    expected = {"car": ["automobile", "motor car"], "polar bear": []}
    assert read_concepts(tmp_path / "concepts") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("# none\n", "no concepts"), ('{"car": []}', "line 1"), ("a\nb => c", "2")],
)
def test_bad_concepts_files(tmp_path, text, message):
    (tmp_path / "concepts").write_text(text)
    with pytest.raises(InputError, match=message):
        read_concepts(tmp_path / "concepts")
