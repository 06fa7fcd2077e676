"""Prove on a cluster that its scores are the model's, in a scratch index."""

import secrets
from dataclasses import replace

import numpy as np

from es_cmrm.arrays import unit
from es_cmrm.choices import AnnotatorKind
from es_cmrm.engine import generations
from es_cmrm.engine.connection import Connection
from es_cmrm.engine.publishing import kept_path
from es_cmrm.evaluation.checking import PICTURES, Check, checks
from es_cmrm.indexing.blobs import serve_blobs
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.file import TrainedModel
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.training.fitting import fit_model
from es_cmrm.models.training.recipe import Recipe
from es_cmrm.searching.searcher import Searcher

_WORDS = ("tiger", "polar bear", "St. Louis", "café", "東京", 'say "{{x}}"', "sky", "water")


def check(url: Connection | str | None = None) -> list[Check]:
    """Index made-up pictures, compare every kind of query with NumPy, and delete the index."""
    random = np.random.default_rng(0)
    subjects = random.random((PICTURES, len(_WORDS))) < 0.3
    counts = random.poisson(0.2 + 2 * np.repeat(subjects, 4, axis=1))
    keywords = [[_WORDS[column] for column in np.flatnonzero(row)] for row in subjects]
    evidence = Evidence.from_keywords({str(row): words for row, words in enumerate(keywords)})
    pictures = replace(Pictures.from_blobs(counts), vectors=unit(counts - counts.mean(axis=0)))
    recipe = Recipe(AnnotatorKind.BLOBS, fixed={"floor": 0.01})
    trained = TrainedModel(fit_model(pictures, evidence, recipe))
    searcher = Searcher(f"es-cmrm-check-{secrets.token_hex(4)}", url)
    try:
        serve_blobs(searcher.engine, searcher.index, trained, pictures, evidence.pictures)
        return [Check("mappings and bulk writes", None), *checks(searcher, trained.model, pictures)]
    finally:
        generations.delete(searcher.engine, searcher.index)
        kept_path(trained.fingerprint).unlink(missing_ok=True)
