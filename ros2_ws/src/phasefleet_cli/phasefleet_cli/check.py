"""`phasefleet check`."""

from phasefleet_cli.options import Backend, BackendChoice, FleetPath, Json, Sets, load_fleet
from phasefleet_cli.output import print_facts, print_json


def check(
    fleet: FleetPath, backend: BackendChoice = Backend.BATCH, sets: Sets = None, as_json: Json = False
) -> None:
    """Validate a fleet file, and print its graph's properties, its limits and theory's predictions."""
    from phasefleet import api

    found = api.check(load_fleet(fleet, sets, backend))
    if as_json:
        print_json(found)
        return
    print(f"{fleet} is valid for {backend}.")
    print_facts(
        {name: found[name] for name in ("robots", "ticks", "policies")} | found["graph"] | found["limits"]
    )
