"""Steps that carry what robots say to those who hear it.

`said` is [slot, channel, place], a ring of the last few ticks. `advance` is [age, channel], e^{i·m·omega0·age}.
"""

from typing import NamedTuple

import numpy as np

from phasefleet.arrays import Complexes, Floats, Ints, Numbers
from phasefleet.batch.grid import Grid, first_near, next_near
from phasefleet.batch.machine import add_complex
from phasefleet.batch.tile import LANES, OLDEST, ROBOT, SEEN_X, SEEN_Y, WEIGHT, Tile, address_of, whole
from phasefleet.batch.vector import U, total
from phasefleet.control.elementary import dot, scaled
from phasefleet.control.radio import LOST, Radio, newest_arrived


class Links(NamedTuple):
    """Place p hears `sources[starts[p]:starts[p + 1]]`."""

    starts: Ints
    sources: Ints
    weights: Floats  # empty when all are 1


class Feeds(NamedTuple):
    """The same links, with each tile's sorted by source: reads then run ahead, and sums keep their order."""

    starts: Ints
    sources: Ints  # doubled, for `add_complex`
    lanes: Ints  # of each link's listener, doubled too
    weights: Floats


def feeds_of(links: Links) -> Feeds:
    places = np.arange(len(links.starts) - 1)
    keys = np.repeat(places // LANES << 40 | places % LANES, np.diff(links.starts))
    keys |= links.sources.astype(np.int64) << 8
    weights = links.weights[np.argsort(keys)] if len(links.weights) else links.weights
    keys.sort()
    return Feeds(
        links.starts, 2 * (keys >> 8).astype(np.uint32), 2 * keys.astype(np.uint8).astype(np.uint16), weights
    )


class Air(NamedTuple):
    said: Complexes
    advance: Complexes
    radio: Radio
    first: int  # nothing said before the stage's first tick counts
    size: int
    seed: int


def slot(ring: Numbers, tick: int) -> int:
    return tick & (len(ring) - 1)


def publish(tile: Tile, said: Complexes) -> None:
    for channel in range(said.shape[1]):
        row = said[slot(said, tile.tick), channel]
        for lane in range(tile.lanes):
            row[U(tile.place + lane)] = tile.channels[channel, lane]


def sum_segments(tile: Tile, sums: Complexes, size: int) -> None:
    """On a complete graph a robot hears its run's total, less itself."""
    for channel in range(sums.shape[1]):
        for number, first in enumerate(range(0, tile.lanes, size)):
            part = total(tile.channels[channel], first, min(size, tile.lanes - first))
            sums[slot(sums, tile.tick), channel, tile.segment + number] = part


def join_segments(tile: Tile, sums: Complexes, segments: int) -> None:
    """Called on the first tile of a run that fills several."""
    for channel in range(sums.shape[1]):
        row = sums[slot(sums, tile.tick), channel]
        joined = total(row, tile.segment, segments)
        for number in range(segments):
            row[tile.segment + number] = joined


def hear_everyone(tile: Tile, air: Air, sums: Complexes) -> None:
    sent = tile.tick - air.radio.delay
    live = 1.0 if sent >= air.first and air.size > 1 else 0.0
    for channel in range(air.said.shape[1]):
        row = air.said[slot(air.said, sent), channel]
        for number, first in enumerate(range(0, tile.lanes, air.size)):
            everyone = sums[slot(sums, sent), channel, tile.segment + number]
            for index in range(min(air.size, tile.lanes - first)):
                tile.channels[channel, U(first + index)] = everyone - row[U(tile.place + first + index)]
    for lane in range(tile.lanes):
        tile.scratch[WEIGHT, lane] = live * (air.size - 1)


def hear_links(tile: Tile, air: Air, links: Feeds, degree: Floats) -> None:
    """One loop over the tile's links, since a loop for each robot would end where no processor can predict."""
    first, stop = U(links.starts[tile.place]), U(links.starts[tile.place + tile.lanes])
    for channel in range(air.said.shape[1]):
        row, heard = air.said[slot(air.said, tile.tick - air.radio.delay), channel], tile.channels[channel]
        for lane in range(tile.lanes):
            heard[lane] = 0j
        if len(links.weights):
            for link in range(first, stop):
                add_complex(heard, links.lanes[link], row, links.sources[link], links.weights[link])
        else:
            for link in range(first, stop):
                add_complex(heard, links.lanes[link], row, links.sources[link], None)
    for lane in range(tile.lanes):
        tile.scratch[WEIGHT, lane] = degree[U(tile.place + lane)]


def allow_for_delay(tile: Tile, air: Air) -> None:
    """After `hear_everyone` or `hear_links`, on a radio whose only fault is a constant delay."""
    sent = tile.tick - air.radio.delay
    live = 1.0 if sent >= air.first else 0.0
    for channel in range(air.said.shape[1]):
        advance = scaled(air.advance[air.radio.delay, channel], live)
        for lane in range(tile.lanes):
            tile.channels[channel, lane] *= advance
    for lane in range(tile.lanes):
        tile.scratch[WEIGHT, lane] *= live
        tile.scratch[OLDEST, lane] = sent if tile.scratch[WEIGHT, lane] > 0 else tile.tick


def hear_nothing(tile: Tile, air: Air) -> None:
    """Before the steps below, which add one message at a time."""
    for lane in range(tile.lanes):
        tile.scratch[WEIGHT, lane], tile.scratch[OLDEST, lane] = 0.0, tile.tick
        for channel in range(air.said.shape[1]):
            tile.channels[channel, lane] = 0j


def last_sent(tile: Tile, air: Air, lane: int, source: int) -> int:
    if source == tile.place + lane:
        return LOST
    sender = source - (tile.place + lane) + whole(tile.rows[ROBOT, lane])
    return newest_arrived(air.radio, address_of(tile.rows, lane, air.seed), sender, air.first, tile.tick)


def add_message(tile: Tile, air: Air, lane: int, source: int, sent: int, weight: float) -> None:
    tile.scratch[WEIGHT, lane] += weight
    tile.scratch[OLDEST, lane] = min(tile.scratch[OLDEST, lane], sent)
    for channel in range(air.said.shape[1]):
        said = air.said[slot(air.said, sent), channel, source]
        tile.channels[channel, lane] += scaled(said * air.advance[tile.tick - sent, channel], weight)


def hear_lossily(tile: Tile, air: Air, links: Links) -> None:
    """Without links the graph is complete."""
    listed = len(links.starts) > 0
    for lane in range(tile.lanes):
        place = tile.place + lane
        base = place - whole(tile.rows[ROBOT, lane])
        first, stop = (links.starts[place], links.starts[place + 1]) if listed else (base, base + air.size)
        for link in range(first, stop):
            source: Numbers = np.int64(links.sources[link]) if listed else link
            sent = last_sent(tile, air, lane, source)
            if sent != LOST:
                add_message(tile, air, lane, source, sent, links.weights[link] if len(links.weights) else 1.0)


def hear_nearby(tile: Tile, air: Air, grid: Grid, reported: Complexes, hearing_range: float) -> None:
    for lane in range(tile.lanes):
        here = complex(tile.rows[SEEN_X, lane], tile.rows[SEEN_Y, lane])
        search, source = first_near(tile, grid, lane)
        while source >= 0:
            sent = last_sent(tile, air, lane, source)
            if sent != LOST:
                offset = reported[slot(reported, sent), source] - here
                if dot(offset, offset) <= hearing_range * hearing_range:
                    add_message(tile, air, lane, source, sent, 1.0)
            search, source = next_near(grid, search, source)
