"""`phasefleet reproduce`."""

from phasefleet_cli.options import Json, Out
from phasefleet_cli.output import print_json, print_table, progress_bar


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
    print_table(found["table"])
    print(f"\n{len(found['figures'])} figures and this table are in {found['folder']}")
