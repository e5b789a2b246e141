"""Players under RSAP's sequential schedule, at O(degree) a slot.

A player has no body, so between samples only the one robot whose turn it is needs any work. The last tick before
each sample is an ordinary one, which puts every heading back on its action.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from phasefleet.batch.deciding import PolicyStep
from phasefleet.batch.hearing import Air, Links, slot
from phasefleet.batch.tile import LANES, MEMORY, RUN, STRIDE, Tile, rows_at, whole
from phasefleet.batch.vector import U, total
from phasefleet.control.elementary import scaled
from phasefleet.control.policies import rsap
from phasefleet.control.policy import Clock, tick_at
from phasefleet.control.randomness import Address
from phasefleet.control.turns import Turns, chosen, luck
from phasefleet.fleet.fleet import Fleet, Stage

# The scratch rows, as this step uses them.
PLAYER, PICK, THRESHOLD = range(3)


def can_leap(fleet: Fleet, stage: Stage, turns: Turns) -> bool:
    return (
        type(stage.policy) is rsap.Settings
        and not any(group.own for group in stage.groups)
        and bool(turns.sequential and turns.slot_ticks.is_integer() and fleet.radio.history == 1)
        and not fleet.roster.any(lambda robot: robot.type != "player")
    )


@cache
def leaper(
    propose: Callable[..., tuple[float, float]], revise: Callable[..., None], speak: Callable[..., None]
) -> PolicyStep:
    def leap(tile: Tile, clock: Clock, turns: Turns, air: Air, links: Links, rows_per_tile: int) -> None:
        """Called on a run's first lane, for the ticks from `tile.tick` up to `tile.sample`."""
        said, drawn = air.said[slot(air.said, tile.tick), 0, tile.place :], tile.scratch
        say = tile.channels[1:, 0]  # past the end of the scratch rows, whatever the first lane
        run, every, in_sequence = whole(tile.rows[RUN, 0]), int(turns.slot_ticks), Turns(0, 1.0, 1)
        everyone = 0j if len(links.starts) else total(said, 0, air.size)
        for first in range(tile.tick + (turns.first - tile.tick) % every, tile.sample, every * LANES):
            slots = min(LANES, (tile.sample - first + every - 1) // every)
            for index in range(slots):
                number = first + index * every
                drawn[PLAYER, index] = chosen(air.seed, run, number, air.size)
                drawn[PICK, index], drawn[THRESHOLD, index] = luck(
                    in_sequence, Address(air.seed, run, 0), number
                )
            for index in range(slots):
                drawn[PICK, index], drawn[THRESHOLD, index] = propose(
                    drawn[PICK, index], drawn[THRESHOLD, index]
                )
            for index in range(slots):
                robot = U(whole(drawn[PLAYER, index]))
                heard = everyone - said[robot]
                if len(links.starts):
                    heard, place = 0j, U(tile.place) + robot
                    link, stop = U(links.starts[place]), U(links.starts[place + U(1)])
                    while link < stop:
                        other = said[links.sources[link] - U(tile.place)]
                        heard += scaled(other, links.weights[link]) if len(links.weights) else other
                        link += U(1)
                row = robot // U(LANES) * U(rows_per_tile) + U(MEMORY)
                memory = rows_at(tile.rows.ctypes.data + U(8) * (row * U(STRIDE) + robot % U(LANES)))[:, 0]
                address = Address(air.seed, run, np.int64(robot))
                tick = tick_at(clock, first + index * every, math.nan, 0j, 0j, math.nan, math.nan, address)
                revise(tick, memory, (heard,), drawn[PICK, index], drawn[THRESHOLD, index])
                speak(tick, memory, say)
                everyone += say[0] - said[robot]
                said[robot] = say[0]

    return leap
