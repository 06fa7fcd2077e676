import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from es_cmrm.features.encoders.encoder import Features
from es_cmrm.models.codebook import Codebook


def sign_bits(pictures, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(pictures, 8)), list(
        random.integers(0, 256, (pictures, 50, 32), "u1")
    )


@pytest.fixture(scope="module")
def tree():
    return Codebook.fit(*sign_bits(300), most_blobs=600)


def test_a_region_gets_the_nearest_blob_of_the_nearest_cell(tree):
    (regions,) = sign_bits(1, seed=1)[1]
    assert len(tree.cells) > 1
    for bits, blob in zip(np.unpackbits(regions, axis=1), tree.assign(regions), strict=True):
        cell = np.argmin([((bits - centre) ** 2).sum() for centre in tree.cells])
        inside = range(*tree.starts[cell : cell + 2])
        assert blob == min(inside, key=lambda each: ((bits - tree.blobs[each]) ** 2).sum())


@given(st.integers(0, 1000), st.integers(0, 9))
def test_a_picture_does_not_depend_on_its_batch(tree, seed, row):
    pooled, regions = sign_bits(10, seed)
    features = list(map(Features, pooled, regions, strict=True))
    together, alone = tree.pictures(features), tree.pictures([features[row]])
    assert together.blobs[[row]].toarray().tolist() == alone.blobs.toarray().tolist()
    assert alone.blobs.sum() == 50
    assert np.linalg.norm(alone.vectors) == pytest.approx(1)


def test_it_shrinks_for_a_small_collection_and_is_repeatable():
    one, again = (Codebook.fit(*sign_bits(10), most_blobs=4096) for _ in range(2))
    assert len(one.blobs) == 25
    assert one.fingerprint == again.fingerprint != Codebook.fit(*sign_bits(11), 4096).fingerprint


def test_measurements_are_standardised_even_when_one_is_constant():
    random = np.random.default_rng(0)
    side = np.repeat([0, 0.2], 200)
    regions = np.column_stack([side, random.normal(0, 50, 400), np.ones(400)]).astype("f2")
    codebook = Codebook.fit(np.ones((4, 3)), np.split(regions, 4), most_blobs=8)
    blobs = codebook.assign(regions)
    assert not set(blobs[:200]) & set(blobs[200:])
