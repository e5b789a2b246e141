"""What can be said of a fleet without running it."""

from typing import Any

from phasefleet.fleet.checks import coupling
from phasefleet.fleet.fleet import Fleet
from phasefleet.graph.spectrum import lambda2, leading_groups, stiffness


def checkup(fleet: Fleet) -> dict[str, Any]:
    graph = fleet.graph
    stiffest = max(stiffness(graph, coupling(fleet, graph, stage)) for stage in fleet.stages)
    return {
        "robots": fleet.size,
        "ticks": fleet.ticks,
        "policies": [stage.policy.kind for stage in fleet.stages],
        "graph": {
            "nodes": graph.size,
            "edges": graph.edge_count,
            "directed": graph.directed,
            "weighted": graph.weights is not None,
            "connected": leading_groups(graph) == 1,
            "lambda2": lambda2(graph),
        },
        "limits": {"lowest_stable_rate": stiffest / 2},
        "critical_penalty": None,
        "predicted": {},
    }
