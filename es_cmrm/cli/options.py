"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import es_cmrm
from es_cmrm.choices import DEFAULT_LANGUAGE, AnnotatorKind, Detector, Preset
from es_cmrm.cli.click_options import clicks
from es_cmrm.cli.groups import Group
from es_cmrm.errors import UsageError

Store = Annotated[
    str, Argument(metavar="STORE", help="A folder, s3://bucket/prefix, a .zip or a list of paths.")
]
Index = Annotated[
    str, Option("--index", metavar="NAME", envvar="ES_CMRM_INDEX", help="The index's name.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Shards = Annotated[int | None, Option(min=1, help="Primary shards of a new generation.")]
Replicas = Annotated[int | None, Option(min=0, help="Replicas of a new generation.")]
PathField = Annotated[
    str | None, Option(help="The field of your documents with the picture's path, if not the id.")
]


def connection(
    url: Annotated[
        str | None, Option(envvar="ES_CMRM_URL", help="The engine; by default the embedded node.")
    ] = None,
    cloud_id: Annotated[
        str | None, Option(envvar="ES_CMRM_CLOUD_ID", help="Elastic Cloud ID.")
    ] = None,
    ca_file: Annotated[
        Path | None,
        Option(envvar="ES_CMRM_CA_FILE", help="The CA that signed the engine's certificate."),
    ] = None,
    aws_region: Annotated[
        str | None, Option(help="Sign requests with SigV4 for this region.")
    ] = None,
) -> "es_cmrm.Connection":
    return es_cmrm.Connection(url, cloud_id, ca_file, aws_region)


Connection = Annotated["es_cmrm.Connection", Group(connection)]


def compute(
    workers: Annotated[
        int | None, Option(min=1, help="Worker processes; by default one a core.")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Encode on this Ray cluster.")
    ] = None,
) -> "es_cmrm.Compute":
    return es_cmrm.Compute(workers, ray)


Compute = Annotated["es_cmrm.Compute", Group(compute)]


def table(
    image_column: Annotated[str | None, Option(help="The column that names the picture.")] = None,
    keyword_column: Annotated[str | None, Option(help="The column of keywords or text.")] = None,
    keyword_separator: Annotated[
        str | None, Option(help="What divides keywords in a cell.")
    ] = None,
    encoding: Annotated[
        str | None, Option(help="The code page of tables and of IPTC text, such as cp1251.")
    ] = None,
) -> "es_cmrm.TableOptions":
    return es_cmrm.TableOptions(image_column, keyword_column, keyword_separator, encoding)


Table = Annotated["es_cmrm.TableOptions", Group(table)]


def catalogue(
    from_index: Annotated[
        str | None, Option(metavar="NAME", help="Your own index, as a source of evidence.")
    ] = None,
    path_field: PathField = None,
    keywords_field: Annotated[str | None, Option(help="Its field of keywords.")] = None,
    captions_field: Annotated[str | None, Option(help="Its field of captions.")] = None,
    id_field: Annotated[str | None, Option(help="Its field of the ids in a click log.")] = None,
) -> "es_cmrm.Catalogue | None":
    if not from_index and (keywords_field or captions_field or id_field):
        raise UsageError("Name the index that has these fields with --from-index.")
    fields = path_field, keywords_field, captions_field, id_field
    return es_cmrm.Catalogue(from_index, *fields) if from_index else None


Catalogue = Annotated["es_cmrm.Catalogue | None", Group(catalogue)]


def sources(
    clicks: Annotated["es_cmrm.Clicks", Group(clicks)],
    table: Table,
    catalogue: Catalogue,
    labels: Annotated[Path | None, Option(help="A table of image,keywords.")] = None,
    captions: Annotated[Path | None, Option(help="A table of image,caption.")] = None,
    folder_keywords: Annotated[
        bool, Option("--folder-keywords", help="Take folder names as keywords.")
    ] = False,
    embedded: Annotated[
        bool | None,
        Option(help="Read keywords inside every picture; the default, except on S3 with labels."),
    ] = None,
    language: Annotated[str, Option(help="The language to stem in, or none.")] = DEFAULT_LANGUAGE,
    block: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="Never predict this word, pattern or branch. Repeatable."),
    ] = None,
    vocabulary: Annotated[
        Path | None, Option(help="Words to predict whatever they are: one a line, then synonyms.")
    ] = None,
    general_words: Annotated[
        bool | None, Option(help="Know the built-in vocabulary too; the default for `open`.")
    ] = None,
    predict_names: Annotated[
        bool, Option("--predict-names", help="Also predict names, rights and the like.")
    ] = False,
) -> "es_cmrm.Sources":
    if clicks.concepts and not clicks:
        raise UsageError("--concepts picks words from a log. Add --clicks or --ubi-index.")
    return es_cmrm.Sources(
        labels=labels,
        captions=captions,
        clicks=clicks,
        folder_keywords=folder_keywords,
        catalogue=catalogue,
        embedded=embedded,
        table=table,
        language=language,
        block=block or (),
        predict_names=predict_names,
        vocabulary=vocabulary,
        general_words=general_words,
    )


Sources = Annotated["es_cmrm.Sources", Group(sources)]


def training(
    preset: Annotated[Preset | None, Option(help="The encoder; by default open.")] = None,
    annotator: Annotated[AnnotatorKind | None, Option(help="By default the preset's own.")] = None,
    detector: Annotated[Detector | None, Option(help="The solver; by default ridge.")] = None,
) -> "es_cmrm.Training":
    return es_cmrm.Training(preset, annotator, detector)


Training = Annotated["es_cmrm.Training", Group(training)]
