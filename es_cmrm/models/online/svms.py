"""Fuzzy SVMs that learn click by click, by dual coordinate steps in the manner of LASVM.

An SVM on repeated samples is the fuzzy SVM with their counts as weights. So a click raises its
picture's bound on α by C, and as much is added to the bounds of negatives from the recent stream.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np
from scipy.linalg.blas import saxpy, sdot

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.annotators.detectors import Fit
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.training.ridge import Nystrom
from es_cmrm.models.training.svm import WeightedSvm, as_fit, with_constant

_MOST_NEGATIVES = 4
_REVISITS = 4


class OnlineSvms:
    """A detector for each concept, over a fixed number of slots for pictures.

    weights: (concepts, dimensions). features: (slots, dimensions).
    bounds, duals: (concepts, slots), signed by the label; each dual lies between 0 and its bound.
    """

    def __init__(self, nystrom: Nystrom, cost: float, concepts: int, slots: int) -> None:
        self.nystrom, self.cost = nystrom, cost
        dimensions = len(nystrom.landmarks) + 1
        self.weights = np.zeros((concepts, dimensions), np.float32)
        self.features = np.zeros((slots, dimensions), np.float32)
        self.bounds, self.duals = np.zeros((2, concepts, slots), np.float32)
        self.used = 0

    def place(self, slot: int, vector: Floats) -> None:
        """Put a picture in a slot. What its last holder taught stays, but cannot be revised."""
        if slot < self.used:
            self.bounds[:, slot] = self.duals[:, slot] = 0
        self.used = max(self.used, slot + 1)
        self.features[slot] = with_constant(self.nystrom.features(vector[None]))

    def click(self, concept: int, slot: int, times: int, chance: Random) -> None:
        """Learn that a picture was clicked for a concept."""
        bounds = self.bounds[concept, : self.used]
        bounds[slot] = max(bounds.item(slot), 0) + self.cost * times
        drawn = chance.choices(range(self.used), k=min(times, _MOST_NEGATIVES))
        negatives = [other for other in drawn if bounds[other] <= 0]
        for other in negatives:
            bounds[other] -= self.cost * times / len(negatives)
        taught = np.flatnonzero(bounds != 0)
        revisited = [taught.item(chance.randrange(len(taught))) for _ in range(_REVISITS)]
        for each in (slot, *negatives, *revisited):
            self.step(concept, each)

    def step(self, concept: int, slot: int) -> None:
        """The best α for one picture with the others fixed: α + (y - w·x)/‖x‖², within bounds."""
        x, w = self.features[slot], self.weights[concept]
        bound, old = self.bounds.item(concept, slot), self.duals.item(concept, slot)
        free = old + ((1 if bound > 0 else -1) - sdot(w, x)) / sdot(x, x)
        new = min(max(free, min(bound, 0)), max(bound, 0))
        if new != old:
            self.duals[concept, slot] = new
            saxpy(x, w, a=new - old)


@dataclass(frozen=True)
class Online:
    """The solver that takes the online detectors as they stand.

    concepts, slots: the numbers that words and pictures have in `svms`.
    earlier: what was known before the stream, which batch detectors add to the online ones.
    """

    svms: OnlineSvms
    concepts: dict[str, int]
    slots: dict[str, int]
    earlier: Evidence

    def fits(self, vectors: Floats, evidence: Evidence, groups: Ints) -> Iterator[Fit]:
        svms, batch = self.svms, WeightedSvm()
        features = with_constant(svms.nystrom.features(vectors))
        concepts = np.array([self.concepts.get(word, -1) for word in evidence.words])
        slots = np.array([self.slots.get(picture, -1) for picture in evidence.pictures])
        weights = svms.weights[concepts].T * (concepts >= 0)
        # Without its own term α·‖x‖², a picture's margin is close to a held-out one.
        own = svms.duals[np.ix_(concepts, slots)].T * np.outer(slots >= 0, concepts >= 0)
        unseen = features @ weights - own * (features**2).sum(axis=1, keepdims=True)
        rows, earlier = self._earlier(evidence)
        if len(rows):
            added = batch.weights(features[rows], earlier)
            margins = features @ added
            margins[rows] = batch.unseen_margins(features[rows], earlier, groups[rows])
            weights, unseen = weights + added, unseen + margins
        yield as_fit(svms.nystrom, weights, unseen, evidence)

    def _earlier(self, evidence: Evidence) -> tuple[Ints, Evidence]:
        """The rows that earlier evidence is about, and that evidence in the same rows and words."""
        known = self.earlier.in_words(evidence.words)
        _, rows, own = np.intersect1d(evidence.pictures, known.pictures, return_indices=True)
        return rows, known.of_pictures(own)
