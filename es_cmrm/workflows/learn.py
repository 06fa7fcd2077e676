"""Update a model from a stream of clicks: resume, count, checkpoint, take a snapshot."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from es_cmrm.arrays import Floats
from es_cmrm.choices import Preset
from es_cmrm.engine.connection import Connection
from es_cmrm.errors import EsCmrmError, InputError, ModelError, UsageError
from es_cmrm.features.workers import Compute
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.ridge import Nystrom
from es_cmrm.models.svm import LANDMARKS
from es_cmrm.sources.concepts import read_concepts
from es_cmrm.workflows.click_options import Learning
from es_cmrm.workflows.evidence.clicks import Rows
from es_cmrm.workflows.model_file import TrainedModel, as_pictures
from es_cmrm.workflows.options import Sources
from es_cmrm.workflows.run import Failure, Run, running
from es_cmrm.workflows.stream.checkpoint import Checkpoint, Setup
from es_cmrm.workflows.stream.feeds import Arrival, Feed, LogFeed, UbiFeed, in_batches
from es_cmrm.workflows.stream.snapshot import Workspace, described, snapshot_of
from es_cmrm.workflows.train import Training, training_pictures

_ROWS_TO_JUDGE_BY = 1000
_RELIST_SECONDS = 300

log = logging.getLogger("es_cmrm")


@dataclass(frozen=True)
class LearnReport:
    """The new model, the clicks counted by this run and by all runs, and the unreadable files."""

    trained: TrainedModel
    clicks: int
    total_clicks: int
    failed: list[Failure]


def learn(
    store: Path | str,
    model: Path | str,
    sources: Sources,
    learning: Learning | None = None,
    *,
    url: Connection | str | None = None,
    compute: Compute | None = None,
    stop: Event | None = None,
) -> LearnReport:
    """Count the new clicks in `sources`, until they end or `stop` is set, and save the model.

    A model that exists keeps what it knew. No index changes until `index` is given the model.
    """
    learning, space = learning or Learning(), Workspace(model)
    if bool(sources.clicks.log) == bool(sources.clicks.ubi_index):
        raise UsageError("Give either --clicks or --ubi-index.")
    with _alone_in(space), running(store, url, compute) as run:
        base = space.base()
        checkpoint = _resumed(run, space, base, _setup(sources, learning, base))
        before = checkpoint.clicks
        _Counting(run, sources, learning, checkpoint, space.checkpoint).until(stop or Event())
        trained = snapshot_of(run, checkpoint, base, learning.online_detectors)
        space.write(trained)
        return LearnReport(trained, checkpoint.clicks - before, checkpoint.clicks, run.failures)


def snapshot(
    store: Path | str,
    model: Path | str,
    *,
    online_detectors: bool = False,
    compute: Compute | None = None,
) -> LearnReport:
    """Save the model as of the last checkpoint. `learn` may be running meanwhile."""
    space = Workspace(model)
    if not space.checkpoint.exists():
        raise ModelError(f"{model} has no checkpoint. Run `es-cmrm learn` on some clicks first.")
    checkpoint = Checkpoint.load(space.checkpoint)
    with running(store, None, compute) as run:
        trained = snapshot_of(run, checkpoint, space.base(), online_detectors)
        space.write(trained)
        return LearnReport(trained, 0, checkpoint.clicks, run.failures)


@contextmanager
def _alone_in(space: Workspace) -> Iterator[None]:
    if space.model.is_dir():
        raise ModelError(f"{space.model} is a folder. Name a file, such as photos.cmrm.")
    space.folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(space.folder / "lock").acquire(blocking=False)
    except Timeout:
        raise ModelError(f"Another `es-cmrm learn` is updating {space.model}.") from None
    with lock:
        for unfinished in space.folder.glob(".*.part"):
            unfinished.unlink()
        yield


def _setup(sources: Sources, learning: Learning, base: TrainedModel | None) -> Setup:
    clicks = sources.clicks
    if base and not base.preset:
        raise ModelError("This model was trained on blob counts, so it cannot read pictures.")
    if base and learning.preset not in (None, base.preset):
        raise UsageError(f"The model's preset is {base.preset}, and learning cannot change it.")
    return Setup(
        Training(learning.preset).chosen(base)[0],
        base.language if base else sources.language,
        list(base.model.words) if base else [],
        sorted({*sources.block, *([*base.left_out, *base.block] if base else ())}),
        read_concepts(clicks.concepts, options=sources.table) if clicks.concepts else None,
        clicks.scorer,
        clicks.threshold,
        clicks.min_users,
        clicks.max_concepts,
        learning.cost,
        learning.max_pictures,
    )


def _resumed(run: Run, space: Workspace, base: TrainedModel | None, setup: Setup) -> Checkpoint:
    """The last checkpoint, or else the first."""
    if space.checkpoint.exists() and (checkpoint := Checkpoint.load(space.checkpoint)).clicks:
        settled = asdict(checkpoint.setup)
        if changed := [name for name, value in asdict(setup).items() if value != settled[name]]:
            option = "block" if changed[0] == "names" else changed[0].replace("_", "-")
            raise UsageError(
                f"Learning began with another --{option}. Give the same options as then, "
                f"or remove {space.folder} to start again."
            )
        return checkpoint
    paths = sorted(run.listing.files)
    if not paths:
        raise InputError(f"There are no pictures in {run.listing.store.name}.")
    sample = random.Random(0).sample(paths, min(LANDMARKS, len(paths)))
    if base and base.codebook:
        found = described(run, Preset(setup.preset), sample)
        if not found:
            raise InputError(f"No picture in {run.listing.store.name} could be read.")
        codebook, pictures = base.codebook, base.pictures(list(found.values()))
    else:
        untagged = Evidence.from_keywords(dict.fromkeys(sorted(sample), ()))
        codebook, pictures, _ = training_pictures(run, untagged, Preset(setup.preset))
    checkpoint = Checkpoint(setup, codebook, setup.learner(Nystrom.of(pictures.vectors)))
    space.begin(base, checkpoint)
    return checkpoint


class _Counting:
    """One run's passage of a feed into the checkpoint."""

    def __init__(
        self, run: Run, sources: Sources, learning: Learning, checkpoint: Checkpoint, path: Path
    ) -> None:
        self.run, self.learning, self.checkpoint, self.path = run, learning, checkpoint, path
        self.sources, clicks, positions = sources, sources.clicks, checkpoint.positions
        self.feed: Feed = (
            LogFeed(clicks, sources.table, learning.follow, positions)
            if clicks.log
            else UbiFeed(run.engine(), clicks, learning.follow, positions)
        )
        self.rows = Rows(clicks.name, run.labelling(sources).find)
        self.is_first, self.unsaved = not checkpoint.clicks, False
        self.saved_at = self.listed_at = time.monotonic()

    def until(self, stop: Event) -> None:
        """Count to the feed's end. Whatever was counted before a feed fails is kept."""
        batches = in_batches(self.feed.arrivals(self.rows.unreadable, stop), stop)
        try:
            while (batch := self._next(batches)) is not None:
                self._count(batch)
                if time.monotonic() - self.saved_at >= self.learning.checkpoint_seconds:
                    self._save(_ROWS_TO_JUDGE_BY)
        except BaseException:
            stop.set()  # The reader would wait for ever.
            raise
        self._save(0)
        self.rows.warn()

    def _next(self, batches: Iterator[list[Arrival]]) -> list[Arrival] | None:
        try:
            return next(batches, None)
        except (EsCmrmError, OSError):
            self._save(0)
            raise

    def _count(self, batch: list[Arrival]) -> None:
        if self.learning.follow and batch and time.monotonic() - self.listed_at > _RELIST_SECONDS:
            self._relist()
        learner = self.checkpoint.learner
        clicks = [each.click and self.rows.match(each.click) for each in batch]
        clicked = {click.image for click in clicks if click and learner.analyser.terms(click.query)}
        vectors = self._vectors([path for path in clicked if path not in learner.slots])
        for click, arrival in zip(clicks, batch, strict=True):
            if click:
                # A picture that had a slot may have lost it since the batch began.
                if click.image in clicked and click.image not in learner.slots:
                    vectors |= self._vectors([] if click.image in vectors else [click.image])
                learner.learn(click, vectors.get(click.image))
                self.checkpoint.clicks += click.clicks
            arrival.counted()
            self.unsaved = True

    def _vectors(self, paths: list[str]) -> dict[str, Floats]:
        wanted = [path for path in paths if path not in self.run.failed]
        found = described(self.run, self.checkpoint.preset, wanted) if wanted else {}
        if not found:
            return {}
        pictures = as_pictures(self.checkpoint.codebook, list(found.values()))
        return dict(zip(found, pictures.vectors, strict=True))

    def _relist(self) -> None:
        """Pictures join a store while its log is followed."""
        self.run.listing.forget()
        self.rows.find_with(self.run.labelling(self.sources).find)
        self.listed_at = time.monotonic()

    def _save(self, rows_to_judge_by: int) -> None:
        # The wrong store's log must not be marked as read. A few stray rows must not stop a feed.
        least = rows_to_judge_by if self.is_first else _ROWS_TO_JUDGE_BY
        if self.rows.total >= least:
            self.rows.check()
        if self.unsaved and self.rows.matched:
            self.checkpoint.positions[self.feed.name] = self.feed.position()
            self.checkpoint.save(self.path)
            self.unsaved = False
        self.saved_at = time.monotonic()
