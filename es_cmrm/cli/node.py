"""`es-cmrm node`."""

from typing import TYPE_CHECKING

import typer

from es_cmrm.cli import options
from es_cmrm.cli.output import print_json, reporting

if TYPE_CHECKING:
    from es_cmrm.engine.embedded.node import NodeStatus

app = typer.Typer(
    help="Run the embedded OpenSearch node.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
@reporting
def start(as_json: options.AsJson = False) -> None:
    """Start the node, installing it the first time, and leave it running."""
    from es_cmrm.engine.embedded import node

    _show(node.start(), as_json)


@app.command()
@reporting
def url() -> None:
    """Print the node's address with its password, for curl. Starts the node if need be."""
    from es_cmrm.engine.embedded import node

    print(node.start().url)


@app.command()
@reporting
def stop() -> None:
    """Stop the node. Its indices are kept."""
    from es_cmrm.engine.embedded import node

    print("Stopped." if node.stop() else "The node was not running.")


@app.command()
@reporting
def status(as_json: options.AsJson = False) -> None:
    """Say whether the node is running, and where."""
    from es_cmrm.engine.embedded import node

    _show(node.status(), as_json)


def _show(found: NodeStatus, as_json: bool) -> None:
    if as_json:
        print_json(found._asdict())
    elif found.url:
        address = found.url.rpartition("@")[2].removeprefix("http://")
        print(f"Running at http://{address}. `es-cmrm node url` adds the password.")
    else:
        print("Not running.")
