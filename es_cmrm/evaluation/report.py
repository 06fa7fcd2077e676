"""An evaluation as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from statistics import fmean

from jinja2 import Environment, StrictUndefined

from es_cmrm.errors import InputError
from es_cmrm.evaluation.report_words import word_reports
from es_cmrm.evaluation.results import Evaluation
from es_cmrm.evaluation.retrieval import RECALL_LEVELS, Topic, precision_curve, ranking
from es_cmrm.home import replacing
from es_cmrm.progress import log
from es_cmrm.sources import pictures
from es_cmrm.sources.stores import open_store

QUERIES_SHOWN = 5
HITS_SHOWN = 6
MISSES_SHOWN = 2
FEW = 10


@dataclass(frozen=True)
class Shown:
    """A picture in a query's answer. It has no rank if it was not returned."""

    path: str
    rank: int | None
    relevant: bool


@dataclass(frozen=True)
class Example:
    """A query, its first hits, and relevant pictures that came late or never."""

    topic: Topic
    average_precision: float
    hits: list[Shown]
    misses: list[Shown]

    @classmethod
    def of(cls, topic: Topic, average_precision: float, scores: dict[str, float]) -> Example:
        """From one method's scores by path."""
        ranked = [Shown(p, n, p in topic.relevant) for n, p in enumerate(ranking(scores), 1)]
        # With twenty pictures to find, the one in seventh place was not missed.
        later = [each for each in ranked[max(HITS_SHOWN, len(topic.relevant)) :] if each.relevant]
        later += [Shown(path, None, True) for path in topic.relevant if path not in scores]
        return cls(topic, average_precision, ranked[:HITS_SHOWN], later[:MISSES_SHOWN])


def extremes(evaluation: Evaluation) -> tuple[list[Example], list[Example]]:
    """The first method's best and worst queries. Ties go to those with more to find."""
    if not evaluation.runs:
        return [], []
    method, run = next(iter(evaluation.runs.items()))
    precision = evaluation.average_precision[method]
    topics = sorted(evaluation.judged, key=lambda topic: -len(topic.relevant))
    best = sorted(topics, key=lambda topic: -precision[topic.id])
    best = best[: min(QUERIES_SHOWN, (len(topics) + 1) // 2)]
    worst = sorted((t for t in topics if t not in best), key=lambda topic: precision[topic.id])
    first, last = (
        [Example.of(topic, precision[topic.id], run[topic.id]) for topic in some]
        for some in (best, worst[:QUERIES_SHOWN])
    )
    return first, last


def render(evaluation: Evaluation, thumbnail: Callable[[str], str | None]) -> str:
    """The page. `thumbnail` gives a path's picture as a data URL, or None if it has none."""
    source = (files(__package__) / "report.html").read_text(encoding="utf-8")
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    taught = evaluation.taught
    runs = taught.runs if taught.judged else {}
    return jinja.from_string(source).render(
        evaluation=evaluation,
        taught=taught,
        methods=list(runs),
        overall={m: fmean(taught.average_precision[m].values()) for m in runs},
        levels=RECALL_LEVELS,
        curves={method: precision_curve(taught.judged, run) for method, run in runs.items()},
        extremes=extremes(taught),
        words=word_reports(evaluation),
        few=FEW,
        thumbnail=thumbnail,
    )


_SIDE = 144
# A store that fails this often is out of reach, and each further try could be a long wait.
_MOST_FAILURES = 10


def write_report(evaluation: Evaluation, path: Path | str) -> None:
    """One self-contained page. A picture that cannot be read is shown by its path."""
    store = cache(lambda: open_store(evaluation.store))
    failures: list[InputError] = []

    @cache
    def data_url(picture: str) -> str | None:
        if len(failures) >= _MOST_FAILURES:
            return None
        try:
            jpeg = pictures.thumbnail(store(), picture, _SIDE)
        except InputError as error:
            failures.append(error)
            return None
        return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"

    page = render(evaluation, data_url)
    if failures:
        log.warning("The report names the pictures that it could not read: %s", failures[0])
    with replacing(Path(path)) as scratch:
        scratch.write_text(page, encoding="utf-8")
