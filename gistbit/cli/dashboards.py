"""gistbit dashboards"""

from pathlib import Path
from typing import Annotated

import typer

from gistbit.cli.options import Cluster, Name, with_cluster
from gistbit.cli.terminal import save
from gistbit.errors import InputError
from gistbit.files.output import STDOUT
from gistbit.progress import notices
from gistbit.store import catalog, schema
from gistbit.store.failures import explained


@with_cluster
def dashboards(
    cluster: Cluster,
    name: Name,
    out: Annotated[
        str | None, typer.Option(metavar="FILE.ndjson", help="Write a file. Default: standard output.")
    ] = None,
    time_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="A date field, which Discover filters and sorts by.")
    ] = None,
    address: Annotated[
        str | None, typer.Option("--import", metavar="URL", help="Import into the Dashboards at this URL.")
    ] = None,
    dashboards_user: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A user of Dashboards. Its password is in GISTBIT_DASHBOARDS_PASSWORD."
        ),
    ] = None,
    dashboards_ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A certificate authority to trust for Dashboards.")
    ] = None,
    tenant: Annotated[
        str | None, typer.Option(metavar="NAME", help="The security plugin's tenant to import into.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace what an earlier import made, with your edits to it.")
    ] = False,
) -> None:
    """Make an index pattern, a saved search and a dashboard for OpenSearch Dashboards.

    Example: gistbit dashboards news --import http://localhost:5601
    """
    from gistbit.gateway import dashboards_import  # no other command needs these
    from gistbit.gateway.dashboards import dashboard_id, ndjson, saved_objects

    schema.check_name(name, pattern=True)
    target = None
    if address is not None:
        target = dashboards_import.target(address, dashboards_user, dashboards_ca_file, tenant)
    elif dashboards_user or dashboards_ca_file or tenant or replace:
        raise InputError("--dashboards-user, --dashboards-ca-file, --tenant and --replace need --import URL.")
    with explained(client := cluster()):
        objects = saved_objects(client, catalog.require(client, name), time_field)
    if out or not target:
        save(out or STDOUT, ndjson(objects))
    if target:
        kept = dashboards_import.send(target, objects, replace)
        if kept < len(objects):
            notices.info("Imported %d of %d objects.", len(objects) - kept, len(objects))
        if kept:
            notices.info("Kept %d from an earlier import. --replace replaces them.", kept)
        notices.info("The dashboard is at %s", target.link(dashboard_id(name)))
