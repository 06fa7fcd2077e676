"""What `train` and `status` say of a model's quality."""

from typing import TYPE_CHECKING, Any

from es_cmrm.choices import FEW_SHOOTS
from es_cmrm.text.display import counted

if TYPE_CHECKING:
    from es_cmrm import TrainedModel

_POOL = 500
_SHOOTS = {"folder": "folders", "date": "days", "likeness": "groups of look-alikes"}


def summary(trained: TrainedModel) -> str:
    """How many words a model knows, and what training measured."""
    model, own = trained.model, len(trained.model.own_words)
    general = len(model.words) - own
    counts = [counted(own, "word")] * bool(own) + [counted(general, "general word")] * bool(general)
    measured = (f"{title.capitalize()}: {text}." for title, text in rows(model.quality.brief()))
    return " ".join([f"The model knows {' and '.join(counts)}.", *measured])


def rows(quality: dict[str, Any]) -> list[tuple[str, str]]:
    """A title and a text for each kind of held-out picture, and a warning if shoots are few."""
    if not quality.get("pictures"):
        return []
    pooled = quality["pictures"] >= 1.5 * _POOL
    found = [(f"on {quality['pictures']} held-out pictures", _figures(quality, pooled))]
    if quality["new"]:
        found.append(("with their whole shoots left out", _figures(quality["new"], pooled)))
    if 0 < quality["shoots"] < FEW_SHOOTS:
        counted = f"{quality['shoots']} {_SHOOTS[quality['shoots_by']]}"
        what = counted if quality["shoots"] > 1 else "too few pictures to tell shoots apart"
        found.append(("few shoots", f"the evidence comes from {what}, so tag pictures of others"))
    return found


def _figures(figures: dict[str, Any], pooled: bool) -> str:
    text, by_length = f"annotation F1 {figures['annotation']['f1']:.3f}", figures["map"]
    values = " / ".join(f"{value:.3f}" for value in by_length.values())
    ranked = f", mAP {values} for {' / '.join(by_length)}-word queries"
    return text + (ranked + f" in pools of about {_POOL}" * pooled) * bool(values)
