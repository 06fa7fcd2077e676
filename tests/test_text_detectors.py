"""Detectors that start from a word's text, on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from es_cmrm.arrays import unit
from es_cmrm.models.open.space import TextSpace
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.training import logistic
from es_cmrm.models.training.logistic import corrections, text_trust

RANDOM = np.random.default_rng(0)


@given(st.integers(0, 1000), st.floats(0, 0.95))
def test_a_centred_vector_gives_back_the_encoders(seed, length):
    random = np.random.default_rng(seed)
    encoded, centre = unit(random.normal(size=(5, 16))), length * unit(random.normal(size=16))
    pictures = Pictures(unit(encoded - centre), csr_array((5, 1)))
    assert TextSpace(centre, np.eye(16)).embeddings(pictures) == pytest.approx(encoded, abs=1e-6)


def test_a_text_is_trusted_as_far_as_its_examples_bear_it_out():
    z = 1.5 * RANDOM.normal(size=(3000, 4)).astype("f")
    targets = (RANDOM.random(z.shape) < expit(1.5 * z - 4)).astype("f")
    targets[:, 3] = RANDOM.permutation(targets[:, 3])
    slopes, _ = text_trust(z, targets, np.ones((3000, 1), "f"), np.ones(4, "f"))
    assert slopes[:3] == pytest.approx(1.5, abs=0.2)
    assert slopes[3] < 0.15


def test_what_examples_add_is_the_penalised_logistic_regression(monkeypatch):
    monkeypatch.setattr(logistic, "_STEPS", 100)
    vectors = unit(RANDOM.normal(size=(2000, 64))).astype("f")
    targets = (RANDOM.random(2000) < expit(12 * vectors[:, 0])).astype("f")[:, None]
    weights, _ = corrections(np.zeros_like(targets), vectors, targets, np.ones_like(targets))
    reference = LogisticRegression(alpha=2 * logistic.PENALTY / 64, tol=1e-8).fit(
        vectors, targets[:, 0]
    )
    assert weights[:, 0] == pytest.approx(reference.coef_[0], abs=0.02)
