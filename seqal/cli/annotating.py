"""The page."""

import sys
import threading
import webbrowser
from typing import Annotated
from urllib.parse import urlencode

from typer import BadParameter, Option, echo

import seqal
from seqal.cli import options as o


def annotate(
    folder: o.ProjectFolder,
    port: Annotated[int, Option(metavar="N", help="0 takes any that is free.")] = 8765,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any other needs each person's link.")
    ] = "127.0.0.1",
    annotators: Annotated[
        list[str] | None, Option("--annotator", metavar="A,B", help="Print a link for each.")
    ] = None,
    strategy: Annotated[str, Option(metavar="NAME", help="See `seqal list`.")] = "auto",
    labelers: o.Labelers = None,
    browser: Annotated[bool, Option(help="Open it, when run in a terminal.")] = True,
) -> None:
    """Label in a local page, while the model learns in the background."""
    from seqal.questions import DEFAULT_ANNOTATOR
    from seqal.web import guard, hosting, page

    names = o.comma_separated(",".join(annotators or ()))
    if any(len(name) > page.MAX_NAME_LENGTH for name in names):
        raise BadParameter(f"a name may have {page.MAX_NAME_LENGTH} characters")
    project = seqal.Project.open(folder)
    tokens = None if guard.is_loopback(host) else guard.Tokens(project.path)
    app = page.make_page(folder, tokens, strategy, labelers or (), is_team=bool(names))
    listener, address = hosting.listen(host, port)
    links = {
        name: f"{address}/?{urlencode({'token': tokens.of(name)} if tokens else {'name': name})}"
        for name in names or [DEFAULT_ANNOTATOR] * bool(tokens)
    }
    echo("\n".join(f"{name}: {link}" for name, link in links.items()) or f"{address}/")
    echo("Press Ctrl+C to stop. Each answer is saved as it is given.", err=True)
    if browser and sys.stdout.isatty() and len(links) < 2 and not tokens:
        threading.Thread(
            target=webbrowser.open, args=[*links.values()] or [address], daemon=True
        ).start()
    hosting.run(app, listener)
