"""From a stream of queries or sentences to evidence, keeping counts and no text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched, chain, count

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Ints, Sparse
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.scorers import SCORERS, normalised, pictures_with
from es_cmrm.text.concepts import Analyser
from es_cmrm.text.mentions import Mention, Weighting, user_number

_ROWS_AT_A_TIME = 20_000


def text_evidence(
    mentions: Iterable[Mention], analyser: Analyser, weighting: Weighting, trust: float = 1.0
) -> Evidence:
    """Each concept's weight for each picture. Terms that are no concept leave no trace."""
    tally = _Tally(analyser, weighting)
    # The garbage collector ignores plain tuples. Holding named ones would double the time.
    for batch in batched((row[:] for row in mentions), _ROWS_AT_A_TIME):
        tally.add(batch)
    pictures = list(tally.pictures)
    counts, columns, concepts = tally.finish()
    scores = SCORERS[weighting.scorer](counts)[:, columns] if concepts else counts[:, columns]
    weights = normalised(scores, weighting.threshold)
    tagged = np.flatnonzero(np.diff(weights.indptr))
    return Evidence.from_weights(pictures, concepts, weights, trust).of_pictures(tagged)


class _Tally:
    """How often each spelling was used for each picture, and the first few users to say it."""

    def __init__(self, analyser: Analyser, weighting: Weighting) -> None:
        self.analyser, self.weighting = analyser, weighting
        self.pictures: dict[str, int] = defaultdict(count().__next__)
        self._spellings: dict[str, int] = defaultdict(count().__next__)
        self._sums: list[Sparse] = [csr_array((0, 0), dtype=np.float32)]
        self._users: Ints = np.zeros(0, np.int64)

    def add(self, batch: Sequence[Mention]) -> None:
        terms = [self.analyser.terms(text) for _, text, _, _ in batch]
        lengths = np.fromiter(map(len, terms), np.int32)
        columns = np.fromiter(
            map(self._spellings.__getitem__, chain.from_iterable(terms)), np.int32
        )
        rows = np.array([self.pictures[picture] for picture, _, _, _ in batch], np.int32)
        times = np.array([times for _, _, times, _ in batch], np.float32)
        if self.weighting.scorer.shares_clicks:
            times /= np.maximum(lengths, 1)
        shape = len(self.pictures), len(self._spellings)
        self._sums.append(
            csr_array((times.repeat(lengths), (rows.repeat(lengths), columns)), shape)
        )
        # Adding only sums of like size keeps the time from growing with the square of the log.
        while len(self._sums) > 1 and 2 * self._sums[-1].nnz >= self._sums[-2].nnz:
            self._merge()
        if any(user for _, _, _, user in batch):
            users = np.array([user_number(user) for _, _, _, user in batch], np.int64)
            self._witness(columns, users.repeat(lengths))

    def _witness(self, columns: Ints, users: Ints) -> None:
        """Keep each spelling's first few users, packed with it into one number."""
        pairs = np.union1d(self._users, (columns.astype(np.int64) << 32 | users)[users > 0])
        earlier = np.arange(len(pairs)) - np.searchsorted(pairs, pairs >> 32 << 32)
        self._users = pairs[earlier < self.weighting.min_users]

    def _merge(self) -> None:
        newer, older = self._sums.pop(), self._sums.pop()
        older.resize(newer.shape)
        self._sums.append(older + newer)

    def finish(self) -> tuple[Sparse, Ints, list[str]]:
        """(pictures, terms) counts, the columns that are concepts, and how each is spelled."""
        while len(self._sums) > 1:
            self._merge()
        counts, spellings = self._sums.pop(), list(self._spellings)
        self._spellings.clear()
        keys = np.fromiter(map(hash, map(self.analyser.key, spellings)), np.int64)
        commonest = np.argsort(-counts.sum(axis=0), kind="stable")
        _, firsts, key_of = np.unique(keys[commonest], return_index=True, return_inverse=True)
        # A term takes the column of its commonest spelling, and the others' columns are left empty.
        term_of = np.empty(len(spellings), np.int32)
        term_of[commonest] = commonest[firsts][key_of]
        counts = csr_array((counts.data, term_of[counts.indices], counts.indptr), counts.shape)
        counts.sum_duplicates()
        columns = sorted(self._concepts(counts, spellings, term_of), key=spellings.__getitem__)
        return counts, np.array(columns, int), [spellings[column] for column in columns]

    def _concepts(self, counts: Sparse, spellings: list[str], term_of: Ints) -> list[int]:
        """The known terms that occur, and the most used of those that enough people have used."""
        pictures = witnesses = pictures_with(counts)
        if len(self._users):
            terms = term_of[self._users >> 32].astype(np.int64)
            pairs = np.unique(terms << 32 | self._users & 0xFFFFFFFF)
            witnesses = np.bincount(pairs >> 32, minlength=len(spellings))
        known = np.fromiter(map(self.analyser.known.__contains__, spellings), bool)
        mined = np.flatnonzero((witnesses >= self.weighting.min_users) & ~known)
        most = self.weighting.max_concepts if self.analyser.mines else 0
        mined = mined[np.argsort(-pictures[mined], kind="stable")[:most]]
        return [*np.flatnonzero(known).tolist(), *mined.tolist()]
