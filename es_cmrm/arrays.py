"""Names for the kinds of array that pass between layers, and vectors of length 1."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # A search should not wait for SciPy.
    from scipy.sparse import csr_array

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
type Sparse = csr_array


def unit(vectors: NDArray[Any]) -> Floats:
    """Each row at length 1, unless it is 0."""
    vectors = np.asarray(vectors, np.float32)
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
