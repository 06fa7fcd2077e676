"""The kinds of the keywords that no rule settles, by logistic regression on examples.

It sees what the dictionary says of a keyword, its runs of letters, and its text vector if there is
a text encoder. It is blind to case, which clicks and captions lack, and is fitted on first use.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from es_cmrm.arrays import Floats, Sparse
from es_cmrm.text.general import general_vocabulary, keyword_examples
from es_cmrm.text.kinds.dictionary import ORDINARY, classes, plain
from es_cmrm.text.kinds.kind import Kind
from es_cmrm.text.kinds.rules import is_general, names_people
from es_cmrm.text.kinds.thresholds import GLUE, least_probability

_GENERAL_STEP = 4
_LETTER_WEIGHT, _CLUE_WEIGHT = 0.5, 0.2
_PENALTY = 1 / 30


def classify(keywords: Sequence[str], vectors: Floats | None) -> list[Kind]:
    """Each keyword's kind. `vectors` are (keywords, 768), of their prompts."""
    subjects, kinds = _fitted(with_vectors=vectors is not None)
    features = _features(keywords, vectors)
    least = [least_probability(each, with_vectors=vectors is not None) for each in keywords]
    is_subject = subjects.predict_proba(features)[:, 1] >= least
    likeliest = zip(is_subject, kinds.predict(features), strict=True)
    return [Kind.SUBJECT if subject else Kind[kind] for subject, kind in likeliest]


@cache
def _fitted(*, with_vectors: bool) -> tuple[LogisticRegression, RidgeClassifier]:
    """One classifier that tells subjects from the rest, and one that gives the rest a kind."""
    examples, general = keyword_examples(), general_vocabulary()
    # Some general words are enough: all would outnumber the examples, and take longer.
    words = general.words[::_GENERAL_STEP]
    vectors = np.vstack([examples.vectors, general.vectors[::_GENERAL_STEP]])
    features = _features([*examples.keywords, *words], vectors if with_vectors else None)
    kinds = np.array([*examples.kinds, *[Kind.SUBJECT.name] * len(words)])
    is_subject = kinds == Kind.SUBJECT.name
    return (
        LogisticRegression(alpha=_PENALTY, solver="newton-cg").fit(features, is_subject),
        RidgeClassifier(tol=0.01).fit(features[~is_subject], kinds[~is_subject]),
    )


def _features(keywords: Sequence[str], vectors: Floats | None) -> Sparse:
    texts = [plain(keyword) for keyword in keywords]
    letters = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 4), n_features=2**15)
    clues = FeatureHasher(2**12, input_type="string").transform(set(_clues(t)) for t in texts)
    parts = [_LETTER_WEIGHT * letters.transform(texts), _CLUE_WEIGHT * clues]
    if vectors is not None:
        centred = vectors - general_vocabulary().vectors.mean(axis=0)
        unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
        parts.append(csr_array(unit))
    return hstack(parts, format="csr")


def _clues(text: str) -> Iterator[str]:
    """What the dictionary says of the whole, of its first and last words, and of any word."""
    words = text.split()
    if len(words) == 1:
        # The rules settle every general word, so being one is no clue to learn from.
        found = _classes(text) - {"general", "people"}
        yield from (f"only {name}" for name in found)
        yield f"exactly {sorted(found)}"
        return
    yield from (f"whole {name}" for name in classes(text) or ["unknown"])
    each = [_classes(word) for word in words]
    yield from (f"first {name}" for name in each[0])
    yield from (f"last {name}" for name in each[-1])
    yield from (f"any {name}" for found in each for name in found)
    content = [found for word, found in zip(words, each, strict=True) if word not in GLUE]
    yield from (f"all {name}" for name in set.intersection(*content or each))
    yield from (f"pair {first} {last}" for first in each[0] for last in each[-1])


def _classes(word: str) -> set[str]:
    """A word's classes. A name that is also an ordinary word says less, so it is set apart."""
    found = classes(word)
    if ordinary := found & ORDINARY:
        found = ordinary | {f"also {name}" for name in found - ordinary}
    shapes = {
        "general": is_general(word),
        "people": names_people(word),
        "digits": any(map(str.isdigit, word)),
        "short": word.isascii() and len(word) < 4 and not ordinary,
    }
    return (found or {"unknown"}) | {name for name, holds in shapes.items() if holds}
