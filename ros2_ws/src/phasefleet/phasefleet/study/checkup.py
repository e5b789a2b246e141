"""What can be said of a fleet without running it."""

from dataclasses import asdict
from typing import Any

from phasefleet.fleet.checks import coupling
from phasefleet.fleet.fleet import Fleet
from phasefleet.graph.spectrum import lambda2, leading_groups, stiffness
from phasefleet.results.forecast import forecast


def checkup(fleet: Fleet) -> dict[str, Any]:
    graph = fleet.graph
    stiffest = max(stiffness(graph, coupling(fleet, graph, stage)) for stage in fleet.stages)
    found = asdict(forecast(fleet))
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
        **found,
        "limits": {"lowest_stable_rate": stiffest / 2} | found["limits"],
    }
