"""Stored vectors, and what is found by them with no engine."""

from base64 import b64decode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from es_cmrm.arrays import unit
from es_cmrm.engine.pictures import vectors
from es_cmrm.features.sketch import sketch
from es_cmrm.searching import copies


def directions(count, dimensions=768, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, dimensions)))


def stored(some):
    return vectors.packed(some, np.ones(len(some)), np.zeros(len(some)))


def disturbed(some, cosine, seed=1):
    return unit(cosine * some + (1 - cosine**2) ** 0.5 * directions(*some.shape, seed))


@given(st.integers(100, 800), st.integers(0, 100), st.floats(0, 1.9), st.floats(-0.5, 0.5))
def test_four_bits_keep_a_direction_and_its_two_numbers(dimensions, seed, distance, hubness):
    one = directions(1, dimensions, seed)
    (field,) = vectors.packed(one, np.array([distance]), np.array([hubness]))
    assert len(b64decode(field)) == 4 + (dimensions + 1) // 2
    assert (unit(vectors.levels([field])) @ vectors.even(one).T).item() > 0.985
    numbers = np.frombuffer(b64decode(field)[:4], ">u2") / 32768
    assert numbers == pytest.approx([distance, hubness + 1], abs=1e-4)


def test_pictures_that_are_alike_share_signature_terms():
    some = directions(200)
    asked = vectors.signatures(some, vectors.QUERY_TERMS)

    def shared(others):
        pairs = zip(asked, vectors.signatures(others), strict=True)
        return [len(set(query) & set(document)) for query, document in pairs]

    assert min(shared(disturbed(some, 0.9))) > max(shared(directions(200, seed=2)))


@pytest.mark.parametrize("rows_at_a_time", [2048, 16], ids=["all pairs", "by signature"])
def test_copies_are_grouped_and_look_alikes_are_not(monkeypatch, rows_at_a_time):
    monkeypatch.setattr(copies, "_ROWS_AT_A_TIME", rows_at_a_time)
    some = directions(200)
    every = np.vstack([some, some[[3]], disturbed(some[[3, 7]], 0.97), disturbed(some[[9]], 0.75)])
    documents = [{"vector": each} for each in stored(every)]
    assert copies.copies_among(documents) == [[3, 200, 201], [7, 202]]
    greys = np.random.default_rng(0).integers(0, 256, (len(every), 12, 12), np.uint8)
    greys[[200, 203]] = greys[[3, 9]]
    for document, each in zip(documents, greys, strict=True):
        document["sketch"] = sketch(Image.fromarray(each))
    assert copies.copies_among(documents) == [[3, 200], [9, 203]]
    assert copies.copies_among([]) == []
