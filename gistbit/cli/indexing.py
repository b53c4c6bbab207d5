"""gistbit index"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gistbit import knowledge
from gistbit.cli.options import (
    Bits,
    Cluster,
    Encoder,
    IdColumn,
    KbFiles,
    Name,
    Shards,
    Teacher,
    TextColumns,
    open_index,
    with_any_cluster,
    with_reading,
)
from gistbit.errors import InputError
from gistbit.files.source import STDIN, read_json
from gistbit.files.spellings import DateOrder, DecimalMark
from gistbit.index import Index
from gistbit.ingest import columns, readers
from gistbit.ingest.readers import ReadOptions
from gistbit.progress import notices
from gistbit.settings import AUTO, DEFAULT_BITS, EncoderKind, FitOptions
from gistbit.store.meta import Meta


@with_any_cluster
@with_reading
def index(
    cluster: Cluster,
    reading: ReadOptions,
    name: Name,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE",
            help="CSV, TSV, JSON Lines, JSON, text, xlsx or Parquet, maybe gzipped; - for stdin.",
        ),
    ] = None,
    text: TextColumns = None,
    id: IdColumn = None,
    label: Annotated[
        str | None, typer.Option(metavar="COL", help="A column of classes to learn from.")
    ] = None,
    swap: Annotated[bool, typer.Option("--replace", help="Fit anew and swap, instead of adding.")] = False,
    kb: KbFiles = None,
    teacher: Teacher = None,
    encoder: Encoder = None,
    bits: Bits = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For the fit.")] = 0,
    shards: Shards = 1,
    mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON that maps some fields your way.")
    ] = None,
    decimal: Annotated[
        DecimalMark | None, typer.Option(help="The decimal mark, where a column has only the likes of 1,200.")
    ] = None,
    dates: Annotated[
        DateOrder | None,
        typer.Option(help="Day or month first, where a column has only the likes of 1/2/2024."),
    ] = None,
    rejects: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For rejected rows. Default: a new file in GISTBIT_HOME."),
    ] = None,
) -> None:
    """Fit a model to the files and load them. If the index exists, add to it.

    Example: gistbit index news headlines.csv --text title
    """
    if not files or (Path(name).suffix and Path(name).is_file()):
        raise InputError("Give a name for the index, and then the files: gistbit index NAME FILE...")
    fit = FitOptions(
        DEFAULT_BITS if bits is None else bits, teacher or AUTO, seed, encoder or EncoderKind.FAST
    )
    properties = read_json(mapping) if mapping else None
    for file in files:
        readers.check_exists(file)
        if rejects and rejects.exists() and file != STDIN and rejects.samefile(file):
            raise InputError(f"--rejects would overwrite the input {file}. Name another file.")
    graphs = [knowledge.read_graph(file) for file in kb or ()]
    target = open_index(name, cluster)
    adding = not swap and target.exists()
    asked = [*(text or (target.meta.text if adding else ())), id, None if adding else label]
    known = target.fields() if adding else []
    options = replace(reading, columns=list(filter(None, asked)), known=known, decimal=decimal, dates=dates)
    sources = [readers.source_of(file, options) for file in files]
    if any(column.isdecimal() for column in options.columns):
        head, sources[0] = sources[0].peek()
        names = columns.names_in(head)
        text = text and [columns.by_number(column, names) for column in text]
        id, label = (column and columns.by_number(column, names) for column in (id, label))
    if adding:
        _check_agreement(target.meta, text, fit.teacher, encoder, bits)
        if label or mapping or seed or shards != 1:
            notices.info(
                "Adding to %r: --label, --mapping, --seed and --shards take effect only with --replace.", name
            )
        if graphs:
            target.teach(graphs)
        target.add(*sources, id=id, rejects=rejects)
        return
    Index.create(
        name,
        *sources,
        text=text or (),
        id=id,
        label=label,
        client=target.client,
        replace=swap,
        teacher=fit.teacher,
        encoder=fit.encoder,
        bits=fit.bits,
        seed=seed,
        shards=shards,
        mapping=properties,
        kb=graphs,
        rejects=rejects,
    )


def _check_agreement(
    meta: Meta, text: list[str] | None, teacher: str | None, encoder: str | None, bits: int | None
) -> None:
    choices = (
        ("--text", " and ".join(sorted(meta.text)), " and ".join(sorted(set(text or meta.text)))),
        ("--teacher", meta.teacher or "none", (meta.teacher if teacher == AUTO else teacher) or "none"),
        ("--encoder", meta.encoder_kind, encoder or meta.encoder_kind),
        ("--bits", meta.bits, bits or meta.bits),
    )
    for option, stored, asked in choices:
        if asked != stored:
            raise InputError(f"{meta.name!r} was made with {option} {stored}. To change that, add --replace.")
