"""Pictures as the models see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Floats, Ints, Sparse


@dataclass(frozen=True)
class Pictures:
    """Pictures as the models see them.

    vectors: (pictures, dimensions); there are no dimensions when only blobs are known.
    blobs: (pictures, blobs), how many of a picture's regions fall on each blob.
    """

    vectors: Floats
    blobs: Sparse

    @cached_property
    def _cosines(self) -> dict[int, tuple[Floats, Floats]]:
        return {}

    def cosines(self, others: Floats) -> Floats:
        """(pictures, others). They are most of the cost of annotating, so they are kept."""
        if id(others) not in self._cosines:
            self._cosines[id(others)] = others, self.vectors @ others.T
        return self._cosines[id(others)][1]

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> Pictures:
        return Pictures(self.vectors[rows], self.blobs[rows])

    @classmethod
    def from_blobs(cls, counts: Sparse | Ints) -> Pictures:
        """Pictures known only by their (pictures, blobs) counts."""
        blobs = csr_array(counts, dtype=np.float32)
        return cls(np.zeros((blobs.shape[0], 0), np.float32), blobs)
