"""A run laid out for playback, in the report's replay and in the GIF."""

import base64
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from phasefleet.arrays import Complexes, Floats, Ints
from phasefleet.fleet.fleet import Fleet
from phasefleet.report import interventions
from phasefleet.report.drawing import evenly
from phasefleet.report.picture import NAMED_ROBOTS
from phasefleet.results.trace import SHOWN_ROBOTS, Frames

MOST_POSES = 200_000
MOST_EDGES = 600


@dataclass(frozen=True)
class Scene:
    """Arrays are [frame, robot]. Robots without a body stand on the unit circle, which turns at omega0."""

    fleet: Fleet
    times: Floats
    order: Floats
    position: Complexes
    heading: Floats
    status: Ints

    @classmethod
    def of(cls, fleet: Fleet, frames: Frames, most_frames: int) -> "Scene":
        frames = frames[evenly(len(frames), min(most_frames, MOST_POSES // frames["heading"].shape[1]))]
        heading, position = frames["heading"], frames["x"] + 1j * frames["y"]
        if not fleet.has_bodies:
            heading = heading - fleet.settings.omega0 * frames["time"][:, None]
            position = np.exp(1j * heading)
        order = np.nan_to_num(frames["order"])
        return cls(fleet, frames["time"], order, position, heading, interventions.status(fleet, frames))

    @property
    def radii(self) -> Floats:
        return self.fleet.radii[:SHOWN_ROBOTS]

    @property
    def colours(self) -> list[str]:
        return [to_hex(colormaps["tab10"](robot % 10)) for robot in range(self.heading.shape[1])]

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Empty where there are too many to see."""
        graph = self.fleet.graph
        if graph.edge_count > MOST_EDGES or graph.size > SHOWN_ROBOTS:
            return []
        if graph.complete:
            return list(itertools.combinations(range(graph.size), 2))
        pairs = zip(graph.sources.tolist(), graph.listeners.tolist(), strict=True)
        return sorted({(min(pair), max(pair)) for pair in pairs})

    @property
    def view(self) -> list[float]:
        """Left, right, bottom and top."""
        points = self.position[np.isfinite(self.position)]
        if not self.fleet.has_bodies or not len(points):
            return [-1.2, 1.2, -1.2, 1.2]
        if self.fleet.settings.arena:
            left, right, bottom, top = self.fleet.settings.walls
            points = np.append(points, [complex(left, bottom), complex(right, top)])
        margin = 0.05 * max(np.ptp(points.real), np.ptp(points.imag), 1) + self.radii.max()
        return [
            float(end)
            for axis in (points.real, points.imag)
            for end in (axis.min() - margin, axis.max() + margin)
        ]

    def for_replay(self) -> dict[str, Any]:
        """What replay.js reads."""
        fleet = self.fleet
        arrays = {
            "x": self.position.real,
            "y": self.position.imag,
            "heading": self.heading,
            "status": self.status,
        }
        return {
            name: base64.b64encode(values.astype("<f4").tobytes()).decode() for name, values in arrays.items()
        } | {
            "times": self.times.round(6).tolist(),
            "order": self.order.round(4).tolist(),
            "names": list(fleet.roster.names[:SHOWN_ROBOTS]),
            "named": fleet.has_bodies and fleet.size <= 2 * NAMED_ROBOTS,
            "radii": self.radii.tolist(),
            "colours": self.colours,
            "rings": [None, *interventions.COLOURS[1:]],
            "edges": self.edges,
            "range": None if fleet.has_fixed_graph else fleet.hearing_range,
            "bodies": fleet.has_bodies,
            "walls": list(fleet.settings.walls) if fleet.settings.arena and fleet.has_bodies else None,
            "obstacles": fleet.obstacles.tolist(),
            "view": self.view,
        }
