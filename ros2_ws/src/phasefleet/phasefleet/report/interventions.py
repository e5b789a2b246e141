"""When safety slowed a robot, or something held it."""

import numpy as np

from phasefleet.arrays import Ints
from phasefleet.control.holds import Hold
from phasefleet.fleet.fleet import Fleet
from phasefleet.results.trace import SHOWN_ROBOTS, Frames

FREE, SLOWED, HELD = range(3)
COLOURS = ("#eef1f4", "#f0a020", "#b3261e")
NAMES = ("free", "slowed", "held")


def status(fleet: Fleet, frames: Frames) -> Ints:
    """FREE, SLOWED or HELD, as [frame, robot]."""
    slowed = frames["speed"] < fleet.speeds[:SHOWN_ROBOTS] * (1 - 1e-6)
    return np.where(frames["held"] != Hold.FREE, HELD, slowed * SLOWED).astype(np.uint8)


def by_robot(fleet: Fleet, frames: Frames) -> list[dict[str, object]]:
    """A row for each robot that was ever slowed or held. A frame lasts until the next."""
    states, lasting = status(fleet, frames), np.diff(frames["time"], append=frames["time"][-1:])
    rows: list[dict[str, object]] = []
    for robot in np.flatnonzero(states.any(axis=0)).tolist():
        slowed, holds = states[:, robot] == SLOWED, frames["held"][:, robot]
        reasons = [
            f"{Hold(code).reason} ({lasting[holds == code].sum():.3g} s)"
            for code in np.unique(holds).tolist()
            if code
        ]
        rows.append(
            {
                "robot": fleet.roster.names[robot],
                "times slowed": int((np.diff(slowed.astype(int), prepend=0) == 1).sum()),
                "slowed (s)": float(lasting[slowed].sum()),
                "held": "; ".join(reasons) or None,
            }
        )
    return rows
