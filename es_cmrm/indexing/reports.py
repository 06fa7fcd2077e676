"""What a run tells its caller."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from es_cmrm.features.library import Failure
    from es_cmrm.models.file import TrainedModel


class Unseen(NamedTuple):
    """How many tagged pictures, and how many decisions, a model has not learned from."""

    pictures: int = 0
    decisions: int = 0


@dataclass
class IndexReport:
    """What a run did, or in a dry run would do.

    trained: the model, if the run trained one.
    skipped: how many files of each extension are not pictures.
    taken_down: how many files were left out because `remove` named them.
    unseen: what the model has not learned from, after a full run.
    """

    indexed: int = 0
    unchanged: int = 0
    deleted: int = 0
    failed: "list[Failure]" = field(default_factory=list)
    trained: "TrainedModel | None" = None
    skipped: dict[str, int] = field(default_factory=dict)
    taken_down: int = 0
    unseen: Unseen | None = None
