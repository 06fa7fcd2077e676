from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from es_cmrm.models.evidence import Evidence
from es_cmrm.models.measures import AnnotationQuality, average_precision, shared_queries


def said(evidence):
    entries = evidence.weights.tocoo()
    return {
        (evidence.pictures[row], evidence.words[column]): pytest.approx(weight)
        for row, column, weight in zip(entries.row, entries.col, entries.data, strict=True)
    }


def test_a_keyword_takes_its_commonest_spelling():
    evidence = Evidence.from_keywords({"a": ["Sky", "sky"], "b": ["sky", "St. Louis"]})
    assert said(evidence) == {("a", "sky"): 1, ("b", "sky"): 1, ("b", "St. Louis"): 1}


def test_keywords_outweigh_a_less_trusted_source_and_rejections_overrule_both():
    keywords = Evidence.from_keywords({"a": ["Sky", "cat"]})
    clicks = Evidence.from_weights("ab", ["sky", "sea"], csr_array([[1, 1], [0, 0.5]]), trust=0.25)
    rejected = Evidence.from_keywords({"a": ["cat"], "c": ["sea"]}).as_rejections()
    merged = Evidence.merged([keywords, clicks, rejected])
    assert said(merged) == {("a", "Sky"): 1, ("a", "sea"): 0.25, ("b", "sea"): 0.5}
    assert merged.trust.tolist() == [1, 0.25, 1]
    assert said(replace(merged, weights=merged.rejections)) == {("a", "cat"): 1, ("c", "sea"): 1}


@given(st.dictionaries(st.sampled_from("abcde"), st.sets(st.sampled_from("xyz"), min_size=1)))
def test_merging_a_source_with_itself_changes_nothing(keywords):
    evidence = Evidence.from_keywords(keywords)
    assert said(Evidence.merged([evidence, evidence])).keys() == said(evidence).keys()


def test_average_precision_counts_a_picture_that_is_not_returned_as_zero():
    scores, relevant = (
        np.array([[3.0, 2, 1, 0], [1, 2, 3, 4]]),
        np.array([[1, 0, 1, 1], [0, 0, 1, 0]]),
    )
    assert average_precision(scores, relevant > 0) == pytest.approx([(1 + 2 / 3) / 3, 1 / 2])


def test_queries_are_the_sets_that_two_pictures_carry():
    pictures = [["a", "b", "c"], ["b", "a"], ["c"]]
    assert shared_queries(pictures, 1) == [("a",), ("b",), ("c",)]
    assert shared_queries(pictures, 2) == [("a", "b")]


def test_f1_comes_from_the_two_means():
    assert AnnotationQuality.of(np.array([1, 0.0]), np.array([0.5, 0])) == AnnotationQuality(
        0.5, 0.25, 1 / 3, 1
    )
