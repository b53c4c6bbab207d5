"""gistbit attach, gistbit sync, gistbit refit"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

import typer

from gistbit.cli.options import Bits, Cluster, Encoder, KbFiles, Name, Rate, Teacher, open_index, with_cluster
from gistbit.cli.terminal import printable
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.ingest import copy
from gistbit.ingest.attach import Survey
from gistbit.ingest.columns import Source, listing
from gistbit.progress import notices
from gistbit.store.failures import explained

Seed = Annotated[int | None, typer.Option(metavar="N", help="For the fit.")]


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@with_cluster
def attach(
    cluster: Cluster,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Your index, alias, data stream or pattern.")],
    text: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="A field to search. May be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and stop.")] = False,
    rate: Rate = None,
    copy_to: Annotated[
        str | None, typer.Option(metavar="NEW", help="Leave it alone, and index a copy under this name.")
    ] = None,
    raise_versions: Annotated[
        bool, typer.Option("--raise-versions", help="Under a final pipeline, let `_version` rise by one.")
    ] = False,
    label: Annotated[str | None, typer.Option(metavar="FIELD", help="Classes to learn from.")] = None,
    kb: KbFiles = None,
    teacher: Teacher = None,
    encoder: Encoder = None,
    bits: Bits = None,
    seed: Seed = None,
) -> None:
    """Fit a model to an index of yours, and give its documents codes in place. Run it again to resume.

    Example: gistbit attach 'tickets-*' --text subject --rate 2000
    """
    fit = _given(text=text, label=label, kb=kb, teacher=teacher, encoder=encoder, bits=bits, seed=seed)
    index = open_index(name, cluster)
    if copy_to is not None:
        if dry_run or rate or raise_versions:
            raise InputError(
                "--copy-to changes nothing in place: leave out --dry-run, --rate and --raise-versions."
            )
        if Index(copy_to, index.client).exists():
            raise InputError(f"{copy_to!r} exists. Choose another name for the copy, or delete it first.")
        with explained(index.client):
            source = Source(name, index.rows(), types=copy.types(index.client, name))
        Index.create(copy_to, source, client=index.client, **fit)
    elif dry_run:
        for line in _described(index.survey(text or (), raise_versions)):
            print(printable(line))
    else:
        Index.attach(name, client=index.client, rate=rate, raise_versions=raise_versions, **fit)


def _described(survey: Survey) -> Iterator[str]:
    if survey.is_attached:
        yield f"{survey.name!r} is attached. Would keep its model, and write only what is pending."
    else:
        yield f"Would fit a model to {listing(survey.text)}, which {survey.documents:,} documents have."
        yield "Would write each of them again with one more object, `gistbit`, which readers of _source see."
    yield f"Would add `gistbit` and `_gistbit` to the mapping of {listing(survey.indexes)}, for good."
    for index, why in survey.skipped.items():
        yield f"Would skip {index!r}, which {why}."
    if survey.templates:
        yield f"Would add a component to your index templates {listing(survey.templates)}."
    if survey.patterns:
        yield f"Would add a legacy template for new indexes named {listing(survey.patterns)}."
    yield "Nothing was changed."


@with_cluster
def sync(
    cluster: Cluster,
    name: Name,
    follow: Annotated[bool, typer.Option("--follow", help="Keep looking, once a second.")] = False,
    rate: Rate = None,
) -> None:
    """Give codes to the documents that other clients wrote or changed.

    Example: gistbit sync tickets --follow
    """
    index = open_index(name, cluster)
    if not follow:
        notices.info("Documents that got codes: %s.", f"{index.sync(rate):,}")
        return
    with suppress(KeyboardInterrupt):
        for number, written in enumerate(index.follow(rate)):
            if written:
                notices.info("Documents that got codes: %s.", f"{written:,}")
            if not number:
                notices.info("Following %r. Ctrl-C stops it.", name)


@with_cluster
def refit(
    cluster: Cluster,
    name: Name,
    rate: Rate = None,
    skip_read_only: Annotated[
        bool, typer.Option("--skip-read-only", help="Let read-only indexes be searched by words alone.")
    ] = False,
    kb: KbFiles = None,
    teacher: Teacher = None,
    encoder: Encoder = None,
    bits: Bits = None,
    seed: Seed = None,
) -> None:
    """Change to a model of the documents as they are now, while searches and writes go on.

    The teacher, encoder and bits stay as they are unless you name others. Run it again to resume.

    Example: gistbit refit tickets
    """
    fit = _given(kb=kb, teacher=teacher, encoder=encoder, bits=bits, seed=seed)
    open_index(name, cluster).refit(rate=rate, skip_read_only=skip_read_only, **fit)
