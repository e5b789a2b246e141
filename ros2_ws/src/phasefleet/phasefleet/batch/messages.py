"""Steps that hear one message at a time, where the radio loses or reorders them or the graph moves.

Links wait in a queue in the scratch rows, so that the fates of many messages can be drawn side by side.
"""

import numpy as np

from phasefleet.arrays import Complexes, Numbers
from phasefleet.batch.grid import Grid, first_near, next_near
from phasefleet.batch.hearing import Air, Links, slot
from phasefleet.batch.tile import (
    CELL_SCALE,
    LANES,
    OLDEST,
    QUEUE,
    ROBOT,
    RUN,
    SEEN_X,
    SEEN_Y,
    WEIGHT,
    Tile,
    X,
    Y,
    padded,
    whole,
)
from phasefleet.batch.vector import U
from phasefleet.control.elementary import dot, scaled
from phasefleet.control.radio import LOST, arrival
from phasefleet.control.randomness import Address

# For each queued link: its listener's lane, its source's place, its weight, and the tick of the message to use.
LANE, SOURCE, LINK_WEIGHT, SENT = range(QUEUE, QUEUE + 4)
# For each link whose newest message is still sought: where it is queued, its address, and a message's arrival.
LINK, LINK_RUN, LISTENER, SENDER, ARRIVAL = range(SENT + 1, SENT + 6)


def hear_nothing(tile: Tile, air: Air) -> None:
    """Before the other two steps, which add to it."""
    for lane in range(tile.lanes):
        tile.scratch[WEIGHT, lane], tile.scratch[OLDEST, lane] = 0.0, tile.tick
        for channel in range(air.said.shape[1]):
            tile.channels[channel, lane] = 0j


def hear_lossily(tile: Tile, air: Air, links: Links) -> None:
    """Without links the graph is complete."""
    listed, queued = len(links.starts) > 0, 0
    for lane in range(tile.lanes):
        place = tile.place + lane
        base = place - whole(tile.rows[ROBOT, lane])
        first, stop = (links.starts[place], links.starts[place + 1]) if listed else (base, base + air.size)
        for link in range(first, stop):
            source: Numbers = np.int64(links.sources[U(link)]) if listed else link
            _enqueue(tile, queued, lane, source, links.weights[U(link)] if len(links.weights) else 1.0)
            queued += source != place
            if queued == LANES:
                _find_newest(tile, air, queued)
                _add_messages(tile, air, queued)
                queued = 0
    _find_newest(tile, air, queued)
    _add_messages(tile, air, queued)


def hear_nearby(tile: Tile, air: Air, grid: Grid, reported: Complexes, hearing_range: float) -> None:
    queued = 0
    for lane in range(tile.lanes):
        here, width = complex(tile.rows[X, lane], tile.rows[Y, lane]), 1 / tile.rows[CELL_SCALE, lane]
        search, source = first_near(tile, grid, lane)
        while source >= 0:
            # A robot more than a cell's width away cannot have been in range.
            offset = grid.positions[U(source)] - here
            _enqueue(tile, queued, lane, source, 1.0)
            queued += (source != tile.place + lane) & (dot(offset, offset) <= width * width)
            if queued == LANES:
                _hear_in_range(tile, air, queued, reported, hearing_range)
                queued = 0
            search, source = next_near(grid, search, source)
    _hear_in_range(tile, air, queued, reported, hearing_range)


def _enqueue(tile: Tile, index: int, lane: int, source: int, weight: float) -> None:
    queue, at, listener = tile.scratch, U(index), tile.rows[ROBOT, lane]
    queue[LANE, at], queue[SOURCE, at], queue[LINK_WEIGHT, at], queue[SENT, at] = lane, source, weight, LOST
    queue[LINK, at], queue[LINK_RUN, at], queue[LISTENER, at] = index, tile.rows[RUN, lane], listener
    queue[SENDER, at] = listener + (source - tile.place - lane)


def _find_newest(tile: Tile, air: Air, queued: int) -> None:
    """Go back tick by tick, until each link has a message that has arrived. It is LOST if that has expired."""
    queue, radio = tile.scratch, air.radio
    sought: Numbers = queued
    sent = tile.tick - radio.delay
    oldest = max(air.first, sent - radio.jitter - radio.expiry)
    while sought and sent >= oldest:
        for index in range(padded(sought)):
            listener = Address(air.seed, whole(queue[LINK_RUN, index]), whole(queue[LISTENER, index]))
            queue[ARRIVAL, index] = arrival(radio, listener, whole(queue[SENDER, index]), sent)
        left = U(0)
        for index in range(sought):
            arrived = queue[ARRIVAL, index]
            is_in = (arrived != LOST) & (arrived <= tile.tick)
            is_live = is_in & (tile.tick - arrived <= radio.expiry)
            queue[SENT, U(whole(queue[LINK, index]))] = LOST + is_live * (sent - LOST)
            for row in range(LINK, ARRIVAL):
                queue[row, left] = queue[row, index]
            left += U(not is_in)
        sought, sent = np.int64(left), sent - 1


def _hear_in_range(tile: Tile, air: Air, queued: int, reported: Complexes, hearing_range: float) -> None:
    _find_newest(tile, air, queued)
    queue = tile.scratch
    for index in range(queued):
        lane, sent = U(whole(queue[LANE, index])), whole(queue[SENT, index])
        there = reported[slot(reported, sent), U(whole(queue[SOURCE, index]))]
        offset = there - complex(tile.rows[SEEN_X, lane], tile.rows[SEEN_Y, lane])
        queue[SENT, index] = sent if dot(offset, offset) <= hearing_range * hearing_range else LOST
    _add_messages(tile, air, queued)


def _add_messages(tile: Tile, air: Air, queued: int) -> None:
    queue = tile.scratch
    for index in range(queued):
        lane, source = U(whole(queue[LANE, index])), U(whole(queue[SOURCE, index]))
        sent, weight = whole(queue[SENT, index]), queue[LINK_WEIGHT, index]
        if sent == LOST:
            continue
        tile.scratch[WEIGHT, lane] += weight
        tile.scratch[OLDEST, lane] = min(tile.scratch[OLDEST, lane], sent)
        for channel in range(air.said.shape[1]):
            said = air.said[U(slot(air.said, sent)), channel, source]
            tile.channels[channel, lane] += scaled(said * air.advance[U(tile.tick - sent), channel], weight)
