"""A learner and its position in each stream, saved as one file so that they always agree."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from es_cmrm.arrays import Floats
from es_cmrm.choices import Preset, Scorer
from es_cmrm.features.library import Library
from es_cmrm.features.presets import describing
from es_cmrm.home import replacing
from es_cmrm.models.codebook import Codebook
from es_cmrm.models.online.learner import Learner
from es_cmrm.models.online.svms import OnlineSvms
from es_cmrm.models.storage.envelope import named, pack, part, unpacked
from es_cmrm.models.training.ridge import Nystrom
from es_cmrm.text.concepts import Analyser
from es_cmrm.text.mentions import Weighting

FORMAT = 2


@dataclass(frozen=True)
class Setup:
    """What is settled when learning starts. `keywords` and `names` are the starting model's."""

    preset: str
    language: str
    keywords: list[str]
    names: list[str]
    concepts: dict[str, list[str]] | None
    scorer: str
    threshold: float
    min_users: int
    max_concepts: int
    cost: float
    max_pictures: int

    def learner(self) -> Learner:
        """A learner that has seen no click."""
        analyser = Analyser(self.language, self.keywords, self.names, self.concepts)
        limits = self.threshold, self.min_users, self.max_concepts
        weighting = Weighting(Scorer(self.scorer), *limits)
        return Learner(analyser, weighting, self.max_pictures)


@dataclass
class Checkpoint:
    """All that `learn` needs to go on.

    nystrom: the online detectors' feature map. positions: each feed's, by its name.
    clicks: how many have been counted in all.
    """

    setup: Setup
    codebook: Codebook
    nystrom: Nystrom
    learner: Learner
    positions: dict[str, Any] = field(default_factory=dict)
    clicks: int = 0

    @property
    def preset(self) -> Preset:
        """Which encoder the learner's features come from."""
        return Preset(self.setup.preset)

    def vectors(self, library: Library, paths: Iterable[str]) -> dict[str, Floats]:
        """The vectors of those of some pictures that can be read."""
        found = library.described(describing(self.preset), paths)
        features = [each.features for each in found.values()]
        vectors = self.codebook.pictures(features).vectors if found else ()
        return dict(zip(found, vectors, strict=True))

    def use_online_detectors(self, library: Library, wanted: bool) -> None:
        """Drop the online detectors, or catch up on the clicks that were counted without them."""
        learner = self.learner
        if not wanted:
            learner.svms = None
        elif not learner.svms:
            vectors = self.vectors(library, learner.pictures)
            learner.start_detectors(self.nystrom, self.setup.cost, vectors)

    def save(self, path: Path) -> None:
        """Write the file, whole or not at all, for its owner's eyes only."""
        state, arrays = self.learner.state()
        about = {
            "format": FORMAT,
            "setup": asdict(self.setup),
            "learner": state,
            "positions": self.positions,
            "clicks": self.clicks,
        }
        arrays = {
            **named("learner", arrays),
            **named("codebook", self.codebook.arrays()),
            **named("nystrom", vars(self.nystrom)),
        }
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_bytes(pack(about, arrays))

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        """Open a checkpoint. Nothing in it is executed."""
        remedy = f"Remove {path.parent} to start again."
        with unpacked(path.read_bytes(), path, FORMAT, remedy) as (about, arrays):
            setup, basis = Setup(**about["setup"]), part("nystrom", arrays)
            nystrom = Nystrom(basis["landmarks"], np.asfortranarray(basis["root"]))
            learner = setup.learner()
            if "learner.weights" in arrays:
                learner.svms = OnlineSvms(nystrom, setup.cost, *learner.counts.shape)
            learner.restore(about["learner"], part("learner", arrays))
            codebook = Codebook(**part("codebook", arrays))
            return cls(setup, codebook, nystrom, learner, about["positions"], about["clicks"])
