"""`phasefleet report`."""

from pathlib import Path
from typing import Annotated

import typer

from phasefleet_cli.options import Json
from phasefleet_cli.output import print_json

Folders = Annotated[
    list[Path],
    typer.Argument(metavar="DIR...", help="A run's or a sweep's folder. Further runs are laid over it."),
]
Page = Annotated[Path | None, typer.Option(metavar="FILE", help="A new file. By default DIR/report.html.")]


def report(folders: Folders, out: Page = None, as_json: Json = False) -> None:
    """Write one self-contained HTML page. A run that crashed gets its summary rebuilt."""
    from phasefleet import api

    written = api.write_report(*folders, out=out)
    if as_json:
        print_json(written)
    else:
        print(written["report"])
