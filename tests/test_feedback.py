import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from es_cmrm.searching.feedback import rocchio

SCORES = st.lists(st.floats(0, 10), min_size=1, max_size=5).map(np.array)


@given(SCORES, st.floats(-5, 5))
def test_the_query_moves_by_a_fixed_share_whatever_the_scores(scores, shift):
    axes = np.eye(len(scores))
    moved = rocchio(np.zeros(len(scores)), axes, scores)
    assert moved.sum() == pytest.approx(0.35)
    assert moved == pytest.approx(rocchio(np.zeros(len(scores)), axes, scores + shift))


def test_a_lone_match_is_not_outvoted_by_look_alikes():
    directions = np.array([[1.0, 0], *[[0, 1]] * 4])
    match, others = rocchio(np.zeros(2), directions, np.array([1.2, 1.05, 1.05, 1.05, 1.05]))
    assert match > 4 * others
