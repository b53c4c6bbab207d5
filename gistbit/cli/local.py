"""gistbit local start, stop and status"""

import typer

from gistbit.cli.options import AsJson
from gistbit.cli.terminal import print_json
from gistbit.local import node
from gistbit.progress import notices

app = typer.Typer(
    help="Manage the OpenSearch node that is used when no --url is given.\n\nExample: gistbit local status",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def start() -> None:
    """Start the node, installing it if need be, and print its URL.

    Example: curl "$(gistbit local start)/_cat/aliases"
    """
    print(node.start())


@app.command()
def stop() -> None:
    """Stop the node. Its indexes are kept, and the next command starts it again.

    Example: gistbit local stop
    """
    notices.info("Stopped." if node.stop() else "It was not running.")


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the node runs, and where.

    Example: gistbit local status --json
    """
    url = node.running_url()
    if as_json:
        print_json({"running": url is not None, "url": url})
    else:
        print(f"Running at {url}" if url else "Not running.")
