"""Our retrieval measures against trec_eval's, and the accuracy that must not be lost."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.setting import LET_IN
from es_cmrm.evaluation.retrieval import RECALL_LEVELS, Topic, measured
from tests.support.photos import run

PATHS = st.sampled_from([f"{number}.jpg" for number in range(30)])


@settings(max_examples=200)
@given(
    relevant=st.dictionaries(PATHS, st.integers(1, 3), min_size=1),
    hits=st.dictionaries(PATHS, st.integers(-2, 5).map(float), min_size=1),
)
def test_each_measure_is_trec_evals(relevant, hits):
    ir_measures = pytest.importorskip("ir_measures", reason="trec_eval has no wheel here")
    names = (
        {ir_measures.AP: "AP"}
        | {ir_measures.nDCG @ depth: f"nDCG@{depth}" for depth in (3, 100)}
        | {ir_measures.IPrec @ level: f"IPrec@{level}" for level in RECALL_LEVELS}
    )
    for theirs in ir_measures.iter_calc(list(names), {"1": relevant}, {"1": hits}):
        ours = measured(names[theirs.measure], [Topic("1", (), relevant)], {"1": hits})
        assert ours == {"1": pytest.approx(theirs.value)}, theirs.measure


def test_the_balanced_preset_keeps_its_accuracy_on_corel(data, cli, tmp_path):
    corel, model = data / "corel5k", tmp_path / "corel.cmrm"
    labels = "--labels", corel / "train.csv", "--vocabulary", LET_IN
    run("train", corel / "train", *labels, "--preset", "balanced", "--model", model)
    cli("index", corel / "test", "--model", model)
    scores = cli("evaluate", "--labels", corel / "test.csv", "--method", "pacmrm", "--json")
    # It is .652. Processors differ in their 8-bit arithmetic, which moves the third decimal.
    assert scores["retrieval"]["pacmrm"]["1"]["map"] >= 0.650
