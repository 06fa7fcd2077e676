"""JSON files that are one document, as flat records: COCO, Label Studio, and lists of objects."""

from collections.abc import Iterator
from typing import Any

from es_cmrm.sources.media.formats import BY_EXTENSION, extension

type Record = dict[str, Any]


def is_document(record: Record) -> bool:
    """Whether a JSON object describes many pictures, and so is not a line of JSON Lines."""
    return _is_coco(record) or (bool(record) and all(extension(k) in BY_EXTENSION for k in record))


def records_in(document: Any) -> list[Record]:
    """A record for each picture or annotation, or a ValueError if the form is not known."""
    try:
        if isinstance(document, list):
            return [_label_studio(each) if "data" in each else {**each} for each in document]
        if _is_coco(document):
            return list(_coco(document))
        if is_document(document):
            return [{"image": path, "keywords": words} for path, words in document.items()]
        return [{**document}]
    except (AttributeError, KeyError, TypeError) as error:
        lacking = f": it lacks {error}" if isinstance(error, KeyError) else ""
        raise ValueError(f"it is not a list of objects, COCO or Label Studio{lacking}") from None


def _is_coco(record: Record) -> bool:
    return isinstance(record.get("annotations"), list) and isinstance(record.get("images"), list)


def _coco(document: Record) -> Iterator[Record]:
    paths = {image["id"]: image["file_name"] for image in document["images"]}
    words = {category["id"]: category["name"] for category in document.get("categories", ())}
    for annotation in document["annotations"]:
        record = {"image": paths[annotation["image_id"]]}
        if "caption" in annotation:
            yield record | {"caption": annotation["caption"]}
        else:
            objects = annotation.get("segments_info", [annotation])
            yield record | {"keywords": [words[each["category_id"]] for each in objects]}


def _label_studio(task: Record) -> Record:
    """A task's data, with what people chose. A model's `predictions` are not read."""
    if not isinstance(task["data"], dict):
        return task
    done = (each for each in task.get("annotations", ()) if not each.get("was_cancelled"))
    values = [result.get("value", {}) for each in done for result in each["result"]]
    is_label = ("choices", "labels", "taxonomy")
    labels = [{k: v for k, v in value.items() if k.endswith(is_label)} for value in values]
    texts = [text for value in values for text in value.get("text", ())]
    return task["data"] | {"keywords": labels, "caption": texts}
