"""One example must not cost a word what the general vocabulary knew of it."""

from dataclasses import dataclass, replace

import numpy as np

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.open.general import GeneralWords
from es_cmrm.models.pictures import Pictures

# With this many examples, a word's general confidence counts half.
_FEW_EXAMPLES = 15
_AGREEING = 0.4
_PRIOR_EXAMPLES = 2


@dataclass(frozen=True)
class Understudy:
    """The general words that some of the owner's took the place of.

    columns: (words,), those among the owner's. shares: (words,), how much of each one's general
    confidence is kept. `words.narrower` has a column for each of these, then for each other.
    """

    columns: Ints
    words: GeneralWords
    shares: Floats

    def confidence(self, pictures: Pictures, others: Floats) -> Floats:
        """(pictures, words), given the standard scores of the general words that are left."""
        own = self.words.space.standard_scores(pictures, self.words.directions)
        return self.shares * self.words.chances(np.hstack([own, others]))

    def fitted(self, pictures: Pictures, others: Floats, evidence: Evidence) -> Understudy:
        """Shares fall as examples come, and sooner where they show something else, as cars do."""
        given = evidence.weights[:, self.columns].sign()
        agreed = (given * self.confidence(pictures, others)).sum(axis=0)
        typical = (agreed + _PRIOR_EXAMPLES / 2) / (given.sum(axis=0) + _PRIOR_EXAMPLES)
        examples = evidence.examples[self.columns]
        shares = np.minimum(typical / _AGREEING, 1) * _FEW_EXAMPLES / (_FEW_EXAMPLES + examples)
        return replace(self, shares=shares.astype(np.float32))
