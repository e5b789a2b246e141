"""`phasefleet calibrate`."""

import math
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phasefleet.errors import InputError, suggest
from phasefleet_cli.options import Bodies, BodiesChoice, FleetPath, Json, Sets, load_fleet
from phasefleet_cli.output import interruptible, note, print_facts, print_json

if TYPE_CHECKING:
    from phasefleet.fleet.fleet import Fleet
    from phasefleet_ros.bringup.calibration import Fit

MARKED_TURNS = 2


def calibrate(
    fleet: FleetPath,
    robot: Annotated[str, typer.Argument(metavar="ROBOT", help="The robot to turn.")],
    seconds: Annotated[float, typer.Option(min=0.5, max=600, help="For each of four turns.")] = 5.0,
    go: Annotated[bool, typer.Option("--go", help="Start without asking.")] = False,
    backend: BodiesChoice = Bodies.REAL,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Turn one robot on the spot, measure its turn scale, bias and noise, and print the settings to paste."""
    from phasefleet_ros.bringup.calibration import measure, rig_for, turn_by_odometry
    from phasefleet_ros.suitability import check_reachable

    loaded = load_fleet(fleet, sets)
    if robot not in loaded.roster.names:
        raise InputError(f"the fleet has no robot '{robot}'; {suggest(robot, loaded.roster.names)}")
    index = loaded.roster.names.index(robot)
    check_reachable(loaded, backend, [index])
    if backend == Bodies.EMULATED and loaded.roster[index].type == "ros":
        raise InputError(f"{robot} is a ros base, which has no emulator")
    with rig_for(loaded, backend, index) as rig:
        if not (go or backend == Bodies.EMULATED):
            _ask(f"{robot} will turn on the spot. Give it room, mark where it points, and press Enter: ")
        truth, reference = 1.0, rig.reference
        # Wheels cannot measure their own geometry, so without another reference a person must.
        if reference == "odometry" and not go:
            with interruptible() as interrupted:
                read = turn_by_odometry(rig, MARKED_TURNS, interrupted.is_set)
            truth, reference = (MARKED_TURNS * math.tau + math.radians(_degrees_past())) / read, "the mark"
        with interruptible() as interrupted:
            fit = measure(rig, seconds, interrupted.is_set)
    found = _findings(loaded, index, fit._replace(scale=fit.scale * truth), reference)
    print_json(found) if as_json else _print_findings(found)


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise InputError("nobody answered; use --go to calibrate without questions")
    return answer


def _degrees_past() -> float:
    while True:
        answer = _ask("How many degrees past the mark did it stop (anticlockwise; negative if short)? ")
        try:
            if abs(degrees := float(answer.replace(",", "."))) < 360:
                return degrees
        except ValueError:
            note("give a number, such as -12.5")


def _findings(fleet: "Fleet", index: int, fit: "Fit", reference: str) -> dict[str, Any]:
    robot, name = fleet.roster[index], fleet.roster.names[index]
    own: dict[str, Any] = {"omega": round(fleet.settings.omega0 + fit.bias, 4)}
    if robot.type != "ros" and reference != "odometry":
        given = robot.wheels.model_dump(exclude_defaults=True)
        own = {"wheels": given | {"track": round(robot.make.track / fit.scale, 5)}} | own
    settings = {"noise": round(fit.noise, 4), "robots": {name: own}}
    return {
        "robot": name,
        "reference": reference,
        "turn_scale": fit.scale,
        "bias": fit.bias,
        "noise": fit.noise,
        "settings": settings,
    }


def _print_findings(found: dict[str, Any]) -> None:
    from ruamel.yaml import YAML

    print_facts(
        {
            "measured against": found["reference"],
            "turn scale": found["turn_scale"],
            "bias (rad/s)": found["bias"],
            "noise (rad/√s)": found["noise"],
        }
    )
    if found["reference"] == "odometry":
        print(
            "Odometry cannot see an error in its own geometry: give the robot a `pose` source, or leave out --go."
        )
    print("\nSettings to paste:\n")
    yaml = YAML(typ="safe", pure=True)
    yaml.width = 200
    yaml.dump(found["settings"], sys.stdout)
