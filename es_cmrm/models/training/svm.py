"""Weighted SVMs: a word's candidates against a sample of the other pictures.

Every variant is one problem, min ½‖w‖² + C·Σ cost·max(0, margin - label·w·x), over its own rows.
x ends in a constant 1, so the intercept is penalised too. s is a candidate's weight, from 0 to 1.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from es_cmrm.arrays import Floats, Ints
from es_cmrm.choices import Detector
from es_cmrm.models.annotators.detectors import Detectors, Fit, Solver, platt
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.training.ridge import Nystrom, Ridge

POWER = 0.9
LANDMARKS = 1000
_FOLDS = 3
_LEAST_NEGATIVES = 300
_MOST_CANDIDATES = 10_000


class Problem(NamedTuple):
    """Each (rows,): a picture's number, +1 or -1, what a unit of slack costs, and the margin."""

    pictures: Ints
    labels: Floats
    costs: Floats
    margins: Floats


def standard(s: Floats) -> Problem:
    """SVM, for (pictures,) weights: every candidate is a full positive."""
    return Problem(np.arange(len(s)), np.where(s > 0, 1.0, -1.0), np.ones(len(s)), np.ones(len(s)))


def fuzzy(s: Floats) -> Problem:
    """FSVM: a candidate's slack costs s."""
    return standard(s)._replace(costs=np.where(s > 0, s, 1))


def bilateral(s: Floats) -> Problem:
    """BFSVM: a candidate is a positive that costs m, and a negative that costs 1 - m."""
    m = memberships(s)
    costs = np.concatenate([m, 1 - m])
    rows = np.flatnonzero(costs)
    return Problem(
        rows % len(s), np.where(rows < len(s), 1.0, -1.0), costs[rows], np.ones(len(rows))
    )


def power(s: Floats) -> Problem:
    """PSVM: a candidate's margin is 1 - λ·(1 - s)."""
    return standard(s)._replace(margins=np.where(s > 0, 1 - POWER * (1 - s), 1))


def memberships(s: Floats) -> Floats:
    """(pictures,): s, stretched so that the mean candidate is as likely right as wrong."""
    mean = float(s[s > 0].mean())
    return np.interp(s, [0, mean, 1], [0, 0.5, 1]) if mean < 1 else s


PROBLEMS: Mapping[Detector, Callable[[Floats], Problem]] = {
    Detector.SVM: standard,
    Detector.FSVM: fuzzy,
    Detector.BFSVM: bilateral,
    Detector.PSVM: power,
}


def solve(features: Floats, rows: Problem, costs: Floats, tolerance: float = 0.1) -> Floats:
    """(dimensions,): w, for (pictures, dimensions) features and each picture's own C.

    A margin r is the usual hinge on x/r, at r times the cost.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # Mirroring every other row changes no loss, and gives liblinear the two classes it insists on.
    mirror = np.resize([1.0, -1.0], max(len(rows.pictures), 2))
    pictures, labels, own, margins = rows
    weights = own * costs[pictures] * margins * np.full(len(mirror), len(pictures) / len(mirror))
    svm = LinearSVC(loss="hinge", fit_intercept=False, tol=tolerance, dual=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(features[pictures] * (mirror * labels / margins)[:, None], mirror, weights)
    solution: Floats = svm.coef_[0]
    return solution


def with_constant(features: Floats) -> Floats:
    """(pictures, dimensions + 1)."""
    return np.pad(features, [(0, 0), (0, 1)], constant_values=1)


def balanced(rows: Problem, s: Floats) -> Problem:
    """The sampled negatives together cost what the positives do, however many were drawn."""
    sampled = s[rows.pictures] == 0
    each = rows.costs[rows.labels > 0].sum() / max(int(sampled.sum()), 1)
    return rows._replace(costs=np.where(sampled, each, rows.costs))


@dataclass(frozen=True)
class WeightedSvm:
    """cost: C. negatives: how many pictures without the word are sampled for each with it."""

    problem: Callable[[Floats], Problem] = fuzzy
    cost: float = 0.5
    negatives: int = 2

    def fits(self, vectors: Floats, evidence: Evidence, groups: Ints) -> Iterator[Fit]:
        nystrom = Nystrom.of(vectors[: min(LANDMARKS, len(np.unique(groups)))])
        features = with_constant(nystrom.features(vectors))
        unseen = self.unseen_margins(features, evidence, groups)
        yield as_fit(nystrom, self.weights(features, evidence), unseen, evidence)

    def weights(self, features: Floats, evidence: Evidence) -> Floats:
        """(dimensions, words), from (pictures, dimensions) features."""
        random, by_word = np.random.default_rng(0), evidence.weights.T.tocsr()
        costs = self.cost * evidence.trust / evidence.trust.max(initial=1e-9)
        weights = np.zeros((features.shape[1], len(evidence.words)), np.float32)
        for word in np.flatnonzero(evidence.examples):
            s = by_word[[word]].toarray()[0]
            candidates = random.permutation(np.flatnonzero(s))[:_MOST_CANDIDATES]
            wanted = max(self.negatives * len(candidates), _LEAST_NEGATIVES)
            sample = np.append(candidates, random.permutation(np.flatnonzero(s == 0))[:wanted])
            rows = balanced(self.problem(s[sample]), s[sample])
            weights[:, word] = solve(features, rows._replace(pictures=sample[rows.pictures]), costs)
        return weights

    def unseen_margins(self, features: Floats, evidence: Evidence, groups: Ints) -> Floats:
        """(pictures, words): w·x, where w is fitted to the other folds."""
        # A higher C makes up for the missing fold, so that margins keep their scale.
        svm = replace(self, cost=self.cost * _FOLDS / (_FOLDS - 1))
        folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
        margins = np.zeros(evidence.weights.shape, np.float32)
        for fold in np.unique(folds):
            inside, others = folds == fold, np.flatnonzero(folds != fold)
            weights = svm.weights(features[others], evidence.of_pictures(others))
            margins[inside] = features[inside] @ weights
        return margins


def as_fit(nystrom: Nystrom, weights: Floats, unseen: Floats, evidence: Evidence) -> Fit:
    """Calibrated detectors, from (dimensions, words) weights and held-out margins."""
    a, b = platt(unseen, evidence)
    on_kernel = nystrom.kernel_weights(weights[:-1]) * a
    detectors = Detectors(nystrom.landmarks, on_kernel, weights[-1] * a + b)
    return Fit(detectors, lambda rows: expit(a * unseen[rows] + b))


def solver_for(detector: Detector) -> Solver:
    """The solver that `--detector` names."""
    return Ridge() if detector is Detector.RIDGE else WeightedSvm(PROBLEMS[detector])
