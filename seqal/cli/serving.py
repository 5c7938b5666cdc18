"""Serving a project to Label Studio."""

from typing import Annotated

from typer import Option, echo

import seqal
from seqal.cli import options as o


def serve(
    folder: o.ProjectFolder,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free one.")] = 9090,
) -> None:
    """Be Label Studio's ML backend: predict, take in annotations, and retrain."""
    from seqal.web.hosting import run
    from seqal.web.label_studio import Backend

    with seqal.show_progress():
        backend = Backend(folder, host)
    with backend:
        listener, address = backend.listen(port)
        echo(f"In Label Studio, under Settings > Model, connect to {address}")
        run(backend.app, listener)
