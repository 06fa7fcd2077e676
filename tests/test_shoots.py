"""Shoots are left out whole, and a tick speaks only of its own word."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from es_cmrm.arrays import unit
from es_cmrm.choices import CONFIDENT
from es_cmrm.models.evidence import Evidence, Scope
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.training.fitting import fit_model
from es_cmrm.models.training.recipe import Recipe
from es_cmrm.models.training.shoots import folds_of, shoots_of

RANDOM = np.random.default_rng(0)
TIGER, JET, POOL, OTHER = unit(RANDOM.normal(size=(4, 256)))
COYOTE = unit(0.6 * TIGER + 0.8 * OTHER)


def shot(*subjects, each=60, seed=1):
    noise = unit(np.random.default_rng(seed).normal(size=(each * len(subjects), 256)))
    vectors = unit(np.repeat(subjects, each, axis=0) + 0.7 * noise).astype("f")
    return Pictures(vectors, csr_array(np.ones((len(vectors), 2), "f")))


def tagged(*keywords, each=60):
    return Evidence.from_keywords({f"{w[0]}/{n}.jpg": w for w in keywords for n in range(each)})


KEYWORDS = ("tiger", "grass"), ("jet", "sky"), ("pool", "water")


@pytest.fixture(scope="module")
def model():
    return fit_model(shot(TIGER, JET, POOL), tagged(*KEYWORDS), Recipe())


def test_shoots_are_folders_then_days_then_clusters():
    vectors, names = shot(TIGER, JET, POOL, each=4).vectors, [f"{n}.jpg" for n in range(12)]
    days = {name: f"2020-01-0{1 + n // 6}T10:0{n % 6}" for n, name in enumerate(names)}
    in_folders = [f"{n // 3}/{name}" for n, name in enumerate(names)]
    assert (shoots_of(in_folders, {}, vectors).total, shoots_of(in_folders, {}, vectors).by) == (
        4,
        "folder",
    )
    assert shoots_of(names, days, vectors).numbers.tolist() == [0] * 6 + [1] * 6
    one_each = [f"{name}/{name}" for name in names]
    assert shoots_of(one_each, {}, vectors).by == shoots_of(names, {}, vectors).by == "likeness"


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 5))
def test_no_fold_splits_a_group(groups, most):
    folds = folds_of(np.array(groups), most)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) == min(most, len(set(groups)))


def test_quality_is_given_for_familiar_and_for_new_shoots(model):
    quality = model.quality
    assert (quality.shoots, quality.shoots_by) == (3, "folder")
    assert quality.retrieval["1"] > 0.99
    assert quality.new.retrieval["1"] < 0.5


def test_a_look_alike_from_another_shoot_is_not_confident(model):
    tiger = model.words.index("tiger")
    tigers, coyotes = (model.annotate(shot(each, seed=2)) for each in (TIGER, COYOTE))
    assert np.median(tigers.confidence[:, tiger]) > 0.8
    assert coyotes.confidence[:, tiger].max() < CONFIDENT


def test_a_word_is_stored_only_where_it_is_plausible(model):
    tiger = model.words.index("tiger")
    tigers, strangers = (model.annotate(shot(each, seed=2)) for each in (TIGER, OTHER))
    assert tigers.stored[:, tiger].all()
    assert not strangers.stored[:, tiger].any()
    assert not model.annotate(shot(COYOTE, seed=2)).stored[:, tiger].any()


@pytest.mark.parametrize(
    ("scope", "taught_by"),
    [(Scope.DECISIONS, Scope.LIST), (Scope.CLICKS, Scope.LIST), (Scope.DECISIONS, Scope.DECISIONS)],
)
def test_one_tick_leaves_a_pictures_other_words(scope, taught_by):
    known, ticked = shot(TIGER, JET, POOL), shot(TIGER, each=3, seed=3)
    ticks = Evidence.from_keywords({f"z/{n}.jpg": ["snow"] for n in range(3)}).within(scope)
    listed = tagged(*KEYWORDS).within(taught_by)
    evidence = Evidence.merged([listed, ticks])
    rows = [[*listed.pictures, *ticks.pictures].index(path) for path in evidence.pictures]
    vectors = np.vstack([known.vectors, ticked.vectors])[rows]
    pictures = replace(shot(TIGER, each=len(rows)), vectors=vectors)
    model = fit_model(pictures, evidence, Recipe())
    assert model.scores(ticked)[:, model.words.index("tiger")].min() > 0.8
    assert model.evidence.examples[model.words.index("tiger")] == 60
