"""gistbit serve"""

from pathlib import Path
from typing import Annotated

import typer

from gistbit.cli.options import Cluster, with_any_cluster
from gistbit.gateway.config import MAX_BODY_MB, PORT, Config


@with_any_cluster
def serve(
    cluster: Cluster,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = Config.host,
    port: Annotated[int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes a free one.")] = PORT,
    workers: Annotated[
        int, typer.Option(min=1, metavar="N", help="Processes. Each uses up to one core.")
    ] = 1,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this PEM chain.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its key, if that is apart.")] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that callers reach it by. May be repeated."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may call it. May be repeated.")
    ] = None,
    max_body: Annotated[int, typer.Option(min=1, metavar="MB", help="The largest request.")] = MAX_BODY_MB,
    sign_for_callers: Annotated[
        bool, typer.Option("--sign-for-callers", help="Give every caller the gateway's own AWS identity.")
    ] = False,
) -> None:
    """Run the gateway: OpenSearch's API, where searches and writes take plain text. Prints its URL.

    Example: gistbit serve --url http://localhost:9200
    """
    from gistbit.gateway import server  # aiohttp, which no other command needs

    allowed = allow_host or (), allow_origin or ()
    server.serve(
        cluster, Config(host, port, workers, tls_cert, tls_key, *allowed, max_body * 2**20, sign_for_callers)
    )
