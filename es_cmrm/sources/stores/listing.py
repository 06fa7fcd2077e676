"""One walk through a store, shared by every step of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from es_cmrm.progress import log, tracked
from es_cmrm.sources.media.formats import extension, install_advice, missing_extra
from es_cmrm.sources.stores import File, PathMatcher, Store
from es_cmrm.sources.stores.families import SIDECAR_EXTENSIONS
from es_cmrm.text.display import counted


class Listing:
    """Streams the store's pictures, unless a step has asked for all of them at once.

    unlisted: each folder that could not be listed, with the reason.
    skipped: how many files of each extension the last walk did not take.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.unlisted: dict[str, str] = {}
        self.skipped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[File]:
        return iter(self.files.values()) if "files" in vars(self) else self._walk()

    def _walk(self) -> Iterator[File]:
        self.skipped = Counter()
        yield from self.store.files(self.skipped, self.unlisted)
        _report(self.skipped)

    @cached_property
    def files(self) -> dict[str, File]:
        """Every picture by its path."""
        return {file.path: file for file in tracked(self._walk(), "Listing")}

    @cached_property
    def matcher(self) -> PathMatcher:
        """Finds the pictures that label files and logs name."""
        return self.matcher_with(())

    def matcher_with(self, gone: Iterable[str]) -> PathMatcher:
        """A matcher that also finds some paths that are no longer there."""
        partners = {each.path: f.path for f in self.files.values() for each in f.partners}
        return PathMatcher([*self.files, *gone], self.store.name, partners, self.store.exclude)

    def forget(self) -> None:
        """Walk the store again when its pictures are next asked for."""
        for kept in ("files", "matcher"):
            vars(self).pop(kept, None)

    def hides(self, path: str) -> bool:
        """Whether a path may be there although the walk did not show it."""
        if missing_extra(extension(path)):
            return True
        return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in self.unlisted)


def _report(skipped: Counter[str]) -> None:
    """Say how many files were skipped, for each reason."""
    by_reason: dict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
    for kind, count in skipped.items():
        by_reason[missing_extra(kind), kind in SIDECAR_EXTENSIONS][kind] = count
    for (extra, are_sidecars), counts in by_reason.items():
        kinds = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
        if extra:
            log.warning("Skipped %s. To read them: %s", kinds, install_advice(extra))
        elif are_sidecars:
            log.info("Skipped sidecars whose pictures are missing or excluded: %s.", kinds)
        else:
            log.info(
                "Skipped %s not in a picture format: %s.", counted(counts.total(), "file"), kinds
            )
