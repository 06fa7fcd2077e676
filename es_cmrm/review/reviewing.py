"""The slow work behind the page: grouping pictures, choosing questions, training and indexing."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from es_cmrm.evidence.options import Sources
from es_cmrm.indexing.reports import IndexReport
from es_cmrm.learning.batch import Training
from es_cmrm.review.doubts import Doubt, doubts
from es_cmrm.review.gallery import Gallery
from es_cmrm.review.tagging import Group, named_groups

_FAILURES_NAMED = 1000


@dataclass(frozen=True)
class Skipped:
    """A file that could not be used."""

    path: str
    reason: str


@dataclass(frozen=True)
class Update:
    """What indexing did. `failed` names the first of the `failures`.

    words: how many keywords the model has learned, if it is a new one.
    """

    indexed: int
    unchanged: int
    deleted: int
    failed: list[Skipped]
    failures: int
    words: int | None

    @classmethod
    def of(cls, *reports: IndexReport) -> Update:
        """Several stores' reports as one."""
        failed = [Skipped(*failure) for each in reports for failure in each.failed]
        trained = next((each.trained for each in reports if each.trained), None)
        return cls(
            sum(each.indexed for each in reports),
            sum(each.unchanged for each in reports),
            sum(each.deleted for each in reports),
            failed[:_FAILURES_NAMED],
            len(failed),
            int((trained.model.evidence.examples > 0).sum()) if trained else None,
        )

    @property
    def is_news(self) -> bool:
        """Whether anything happened."""
        return bool(self.indexed or self.deleted or self.failures) or self.words is not None


@dataclass(frozen=True)
class Review:
    """`sources` add to those that the index remembers for the gallery's store."""

    gallery: Gallery
    sources: Sources = field(default_factory=Sources)
    training: Training = field(default_factory=Training)

    def warm(self) -> None:
        """Load the model and its encoder, so that the first picture to be added does not wait."""
        if self.gallery.index():
            self.gallery.collection().warm()

    def groups(self) -> list[Group]:
        """Pictures that have no keyword, in groups that one could name."""
        return named_groups(self.gallery, self.sources, self.training)

    def doubts(self) -> list[Doubt]:
        """The questions that are worth asking."""
        return doubts(self.gallery, self.sources, self.training)

    def index(self, *, force: bool = False) -> Update:
        """Bring the store up to date. A new index gets its first model."""
        training = None if self.gallery.index() else self.training
        return self._told([self.gallery.collection().sync(self.sources, training, force=force)])

    def reindex(self, *, force: bool = False) -> Update:
        """Bring every store up to date, with the model that the index has."""
        stores = self.gallery.served().record.stores
        return self._told(self.gallery.collection(each).sync(force=force) for each in stores)

    def retrain(self, *, force: bool = False) -> Update:
        """Train on all the evidence, and index again."""
        gallery = self.gallery
        own = gallery.collection()
        report = own.sync(self.sources, self.training, retrain=True, force=force)
        gallery.forget()
        # In an enriched index, a new model reaches a store only when that store is indexed.
        record = gallery.served().record
        others = sorted(record.stores.keys() - {own.store}) if record.namespace else []
        return self._told([report, *(gallery.collection(each).sync() for each in others)])

    def _told(self, reports: Iterable[IndexReport]) -> Update:
        update = Update.of(*reports)
        self.gallery.forget()
        return update
