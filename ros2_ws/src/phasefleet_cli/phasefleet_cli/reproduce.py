"""`phasefleet reproduce`."""

from phasefleet_cli.options import Json, Out
from phasefleet_cli.output import print_json, progress_bar, shown


def reproduce(out: Out = None, as_json: Json = False) -> None:
    """Compute the figures of the two source papers, and compare published with computed values."""
    from phasefleet.results.folder import new_folder
    from phasefleet.study import reproduce as sources

    folder = new_folder(out, "reproduce")
    with progress_bar("reproducing", len(sources.EXHIBITS)) as progress:
        found = sources.reproduce(folder, progress)
    if as_json:
        print_json(found)
        return
    lines = [list(found["table"][0])]
    lines += [["" if value is None else shown(value) for value in row.values()] for row in found["table"]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print(f"\n{len(found['figures'])} figures and this table are in {found['folder']}")
