"""What Review's questions teach, against random ones: `[swapped]`.

Every second Corel shoot is tagged. Half the pictures of the other shoots may be asked about, and
are answered truthfully from Corel's keywords, with a new model after each hundred answers. Each
way of asking is judged by the mAP of its own asked words on the remaining half.
`swapped` tags the other shoots instead; the method was tuned on those.
"""

import csv
import random
import sys
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.setting import COREL
from es_cmrm import Preset, Training
from es_cmrm.evidence.gathering import Gathered
from es_cmrm.features.library import open_library
from es_cmrm.learning.batch import training_pictures
from es_cmrm.learning.lessons import Lesson
from es_cmrm.models.evidence import Evidence, Scope
from es_cmrm.models.measures import average_precision
from es_cmrm.models.model import Model
from es_cmrm.review.doubts import QUESTIONS, missing_keywords

ASKED = 300
LEAST_RELEVANT = 3

type Pairs = list[tuple[str, str]]


def corel_keywords() -> dict[str, list[str]]:
    keywords = {}
    for part in ("train", "test"):
        with (COREL / f"{part}.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        keywords |= {
            f"{part}/{r['image']}": r["keywords"].split(";") for r in rows if r["keywords"]
        }
    return keywords


def shoot(path: str) -> int:
    return int(path.partition("/")[2].partition(".")[0]) // 1000


@dataclass(frozen=True)
class Archive:
    """`whole` has every picture, with its true keywords."""

    whole: Lesson
    truth: dict[str, list[str]]
    tagged: list[str]

    def pictures(self, paths):
        row = {path: n for n, path in enumerate(self.whole.gathered.evidence.pictures)}
        return self.whole.pictures[np.array([row[path] for path in paths])]

    def taught(self, asked: Pairs) -> tuple[Model, Evidence]:
        answers = {True: defaultdict(list), False: defaultdict(list)}
        for path, word in asked:
            answers[word in self.truth[path]][path].append(word)
        evidence = Evidence.merged(
            [
                Evidence.from_keywords({path: self.truth[path] for path in self.tagged}),
                Evidence.from_keywords(answers[True]).within(Scope.DECISIONS),
                Evidence.from_keywords(answers[False]).as_rejections(),
            ]
        )
        pictures = self.pictures(evidence.pictures)
        lesson = replace(self.whole, pictures=pictures, gathered=Gathered(evidence))
        return lesson.model(Training().chosen()[1], general_words=False), evidence

    def precision(self, model: Model, paths: list[str]) -> dict[str, float]:
        """The average precision of each word that enough of the pictures carry."""
        relevant = np.array([[word in self.truth[p] for p in paths] for word in model.words])
        values = average_precision(model.annotate(self.pictures(paths)).probabilities.T, relevant)
        judged = np.flatnonzero(relevant.sum(axis=1) >= LEAST_RELEVANT)
        return {model.words[column]: values[column] for column in judged}


def compare(archive: Archive, pool: list[str], others: list[str]) -> None:
    model, evidence = archive.taught([])
    before, words, chosen = archive.precision(model, others), model.words, []
    while len(chosen) < ASKED:
        most = min(QUESTIONS, ASKED - len(chosen))
        if not (asked := missing_keywords(model, evidence, pool, archive.pictures(pool), most)):
            break
        chosen += [(each.path, each.keyword) for each in asked]
        model, evidence = archive.taught(chosen)
    chance = random.Random(0)
    ways = {
        "Review's": chosen,
        "Random pictures and words": [
            (p, chance.choice(words)) for p in chance.sample(pool, ASKED)
        ],
        "Review's words, random pictures": [(chance.choice(pool), word) for _, word in chosen],
    }
    print(
        "| Questions | Asked | Yes | Words judged | mAP before | After | Gain |\n"
        + "|---" * 7
        + "|"
    )
    for name, pairs in ways.items():
        after = archive.precision(model if pairs is chosen else archive.taught(pairs)[0], others)
        judged = {word for _, word in pairs} & before.keys()
        old, new = (np.mean([each[word] for word in judged]) for each in (before, after))
        yes = sum(word in archive.truth[path] for path, word in pairs)
        figures = f"{old:.3f} | {new:.3f} | {new - old:+.4f}"
        print(f"| {name} | {len(pairs)} | {yes} | {len(judged)} | {figures} |")


def main(swapped: str = "") -> None:
    truth = corel_keywords()
    shoots = set(sorted(set(map(shoot, truth)))[bool(swapped) :: 2])
    tagged = [path for path in truth if shoot(path) in shoots]
    unseen = [path for path in truth if shoot(path) not in shoots]
    random.Random(0).shuffle(unseen)
    with open_library(COREL) as library:
        everything = Evidence.from_keywords(truth)
        codebook, pictures, evidence = training_pictures(library, everything, Preset.OPEN)
        whole = Lesson(library, Preset.OPEN, "english", codebook, pictures, Gathered(evidence))
        compare(Archive(whole, truth, tagged), unseen[::2], unseen[1::2])


if __name__ == "__main__":
    main(*sys.argv[1:])
