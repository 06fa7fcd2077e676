"""`es-cmrm export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import es_cmrm
from es_cmrm.choices import CONFIDENT, DEFAULT_INDEX
from es_cmrm.cli import options
from es_cmrm.cli.output import finish, say
from es_cmrm.errors import UsageError
from es_cmrm.text.display import counted


def export(
    url: options.Connection,
    name: options.Index = DEFAULT_INDEX,
    csv: Annotated[Path | None, Option(help="Write a table to this file.")] = None,
    xmp: Annotated[bool, Option("--xmp", help="Write XMP sidecars beside the pictures.")] = False,
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="Leave out keywords less likely than this.")
    ] = CONFIDENT,
) -> None:
    """Write confident keywords to a CSV file or to XMP sidecars."""
    from es_cmrm.api.export import export_csv

    if not (csv or xmp):
        raise UsageError("Say where to export to: --csv FILE, --xmp, or both.")
    if csv:
        export_csv(csv, min_confidence, index=name, url=url)
        say(f"Wrote {csv}.")
    if xmp:
        report = es_cmrm.export_sidecars(min_confidence, index=name, url=url)
        say(f"Wrote {counted(report.written, 'sidecar')}.")
        finish(report.failed)
