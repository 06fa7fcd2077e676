"""Kernel ridge regression: every word's detector from one factorisation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, solve_triangular

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.annotators.detectors import Detectors, Fit, kernel
from es_cmrm.models.evidence import Evidence

_ROWS_AT_A_TIME = 2048
_JITTER = 1e-3


@dataclass(frozen=True)
class Nystrom:
    """Explicit features φ with φ(x)·φ(y) ≈ kernel(x, y), and exactly so for the landmarks."""

    landmarks: Floats
    root: Floats

    @classmethod
    def of(cls, landmarks: Floats) -> Nystrom:
        """The map through these (landmarks, dimensions)."""
        return cls(landmarks, _root(kernel(landmarks, landmarks).T, _JITTER))

    def features(self, vectors: Floats) -> Floats:
        """(pictures, landmarks)."""
        return _divide(self.root, kernel(vectors, self.landmarks).T).T

    def kernel_weights(self, weights: Floats) -> Floats:
        """Weights on φ, as weights on the kernel values that φ is made from."""
        return np.ascontiguousarray(solve_triangular(self.root, weights, lower=True, trans="T"))


@dataclass(frozen=True)
class Ridge:
    """min Σ trust·(w·φ(x) - weight)² + penalty·‖w‖². Exact up to `landmarks` pictures."""

    penalties: tuple[float, ...] = (0.1, 0.3, 1.0, 3.0)
    landmarks: int = 5000

    def fits(self, vectors: Floats, evidence: Evidence, groups: Ints) -> Iterator[Fit]:
        nystrom = Nystrom.of(vectors[: min(self.landmarks, len(np.unique(groups)))])
        size = len(nystrom.landmarks)
        gram = np.zeros((size, size), np.float32, order="F")
        moments = np.zeros((size, len(evidence.words)), np.float32)
        for start in range(0, len(vectors), _ROWS_AT_A_TIME):
            rows = slice(start, start + _ROWS_AT_A_TIME)
            roots = np.sqrt(evidence.trust[rows, None])
            features = nystrom.features(vectors[rows]) * roots
            gram = blas.ssyrk(1.0, features.T, 1.0, gram, lower=True, overwrite_c=True)
            moments += ((evidence.weights[rows] * roots).T @ features).T
        for penalty in self.penalties:
            root = _root(gram.copy(order="F"), penalty)
            weights = cho_solve((root, True), moments, check_finite=False)
            detectors = Detectors(nystrom.landmarks, nystrom.kernel_weights(weights))
            solution = (nystrom, root, weights)
            yield Fit(detectors, partial(_held_out, *solution, vectors, evidence, groups))


def _held_out(
    nystrom: Nystrom,
    root: Floats,
    weights: Floats,
    vectors: Floats,
    evidence: Evidence,
    groups: Ints,
    rows: Ints,
) -> Floats:
    """Without refitting: a group's unseen residuals are (1 - H)⁻¹ times its fitted ones."""
    members = np.flatnonzero(np.isin(groups, groups[rows]))
    members = members[np.argsort(groups[members], kind="stable")]
    starts = np.flatnonzero(np.diff(groups[members], prepend=-1))
    scores = np.empty((len(rows), weights.shape[1]), np.float32)
    # Pieces end where groups do, so that no group is split.
    cuts = starts[np.flatnonzero(np.diff(starts // _ROWS_AT_A_TIME)) + 1]
    for piece in np.split(members, cuts):
        features = nystrom.features(vectors[piece])
        targets = evidence.weights[piece].toarray()
        residuals = targets - features @ weights
        leverage = _divide(root, features.T).T
        trust = evidence.trust[piece]
        _, firsts, sizes = np.unique(groups[piece], return_index=True, return_counts=True)
        alone = firsts[sizes == 1]
        residuals[alone] /= (1 - trust * np.einsum("ij,ij->i", leverage, leverage))[alone, None]
        for first, size in zip(firsts[sizes > 1], sizes[sizes > 1], strict=True):
            copies = slice(first, first + size)
            hat = leverage[copies] @ leverage[copies].T * trust[copies]
            residuals[copies] = np.linalg.solve(np.eye(size) - hat, residuals[copies])
        _, asked, found = np.intersect1d(rows, piece, return_indices=True)
        scores[asked] = np.maximum(targets[found] - residuals[found], 0)
    return scores


def _root(matrix: Floats, diagonal: float) -> Floats:
    """The lower Cholesky factor of matrix + diagonal·1. Overwrites its input."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    root: Floats = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    return root


def _divide(root: Floats, columns: Floats) -> Floats:
    solved: Floats = solve_triangular(
        root, columns, lower=True, overwrite_b=True, check_finite=False
    )
    return solved
