"""Every section of the fleet file, and where it is written."""

from typing import NamedTuple

from phasefleet.control import policies
from phasefleet.fleet import graphs, robot, schema
from phasefleet.fleet.own_policy import OwnPolicy
from phasefleet.graph import generators
from phasefleet.settings import Section


class Home(NamedTuple):
    key: str  # dotted; empty at the top level
    model: type[Section]
    form: str = ""  # what tells it from the others under the same key


HOMES = (
    Home("", schema.FleetFile),
    Home("defaults", robot.Robot),
    Home("defaults.wheels", robot.Wheels),
    Home("defaults.pose", robot.PoseSource),
    *(Home("graph", model, f"kind: {kind}") for kind, model in generators.KINDS.items()),
    Home("graph", graphs.FromFile, "file"),
    Home("graph", graphs.FromEdges, "edges"),
    *(Home("policy", model, f"kind: {kind}") for kind, model in policies.KINDS.items()),
    Home("policy", OwnPolicy, "file"),
    Home("arena", schema.Walls),
    Home("network", schema.Network),
    Home("timeouts", schema.Timeouts),
    Home("thresholds", schema.Thresholds),
    Home("sweep", schema.Sweep),
)
