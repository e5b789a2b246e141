"""`phasefleet export`."""

from pathlib import Path
from typing import Annotated

import typer

from phasefleet_cli.options import Json
from phasefleet_cli.output import print_json
from phasefleet_cli.report import Folders

Formats = Annotated[
    list[str] | None,
    typer.Option("--format", metavar="LIST", help="Some of csv,mat,tex,pdf,svg,png,gif. By default all."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new or empty folder. By default DIR/export.")
]


def export(folders: Folders, formats: Formats = None, out: Out = None, as_json: Json = False) -> None:
    """Write results as CSV, MATLAB and LaTeX tables, as PDF, SVG and PNG figures, and a run as a GIF."""
    from phasefleet import api

    names = [
        name.lower().lstrip(".") for listed in formats or () for name in listed.replace(",", " ").split()
    ]
    written = api.export(*folders, formats=names, out=out)
    if as_json:
        print_json(written)
    else:
        print(*written["files"], sep="\n")
