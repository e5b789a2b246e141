"""Steps that apply the safety rules, and watch how close bodies come."""

import math
from typing import NamedTuple

from phasefleet.arrays import Complexes, Floats, Ints
from phasefleet.batch.grid import Grid, first_near, next_near
from phasefleet.batch.hearing import slot
from phasefleet.batch.tile import (
    CLOSEST,
    COSINE,
    GAP,
    NOMINAL,
    ROBOT,
    SEEN_X,
    SEEN_Y,
    SINE,
    SPEED,
    TURN_RATE,
    Tile,
    X,
    Y,
    address_of,
    whole,
)
from phasefleet.batch.vector import U
from phasefleet.control.elementary import dot
from phasefleet.control.radio import LOST, Radio, to_supervisor
from phasefleet.control.safety import Arena, Chassis, avoid_disc, avoid_walls, horizon, reach, within_wheels


class Fixes(NamedTuple):
    """By place: the last position that the supervisor has relayed, its tick, and the disc that holds the robot."""

    positions: Complexes
    ticks: Ints
    reaches: Floats


def chassis_at(tile: Tile, chassis: Floats, lane: int) -> Chassis:
    row = chassis[U(whole(tile.rows[ROBOT, lane]))]
    return Chassis(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])


def limit_to_wheels(tile: Tile, chassis: Floats) -> None:
    rows = tile.rows
    for lane in range(tile.lanes):
        rows[NOMINAL, lane] = rows[TURN_RATE, lane]
        rows[SPEED, lane], rows[TURN_RATE, lane] = within_wheels(
            chassis_at(tile, chassis, lane), rows[NOMINAL, lane]
        )


def relay(
    tile: Tile, fixes: Fixes, reported: Complexes, chassis: Floats, radio: Radio, seed: int, period: float
) -> None:
    for lane in range(tile.lanes):
        place = tile.place + lane
        for sent in range(max(tile.tick - radio.delay - radio.jitter - 1, fixes.ticks[place] + 1), tile.tick):
            ticks = to_supervisor(radio, address_of(tile.rows, lane, seed), sent)
            if ticks != LOST and sent + ticks == tile.tick:
                fixes.ticks[place], fixes.positions[place] = sent, reported[slot(reported, sent), place]
        if tile.tick == 0:
            fixes.positions[place] = reported[0, place]
        own = chassis_at(tile, chassis, lane)
        fixes.reaches[place] = reach(own, (tile.tick - fixes.ticks[place]) * period) if own.size else 0.0


def avoid(
    tile: Tile, fixes: Fixes, grid: Grid, chassis: Floats, arena: Arena, obstacles: Floats, fix_ticks: float
) -> None:
    rows = tile.rows
    for lane in range(tile.lanes):
        place, own = tile.place + lane, chassis_at(tile, chassis, lane)
        if not own.size:
            continue
        here = complex(rows[SEEN_X, lane], rows[SEEN_Y, lane])
        pointing = complex(rows[COSINE, lane], rows[SINE, lane])
        speed = avoid_walls(own, rows[SPEED, lane], pointing, here, arena)
        for obstacle in obstacles:
            speed = avoid_disc(own, speed, pointing, complex(obstacle[0], obstacle[1]) - here, obstacle[2])
        furthest = horizon(own)
        search, other = first_near(tile, grid, lane)
        while other >= 0:
            offset, radius = fixes.positions[U(other)] - here, fixes.reaches[U(other)]
            if dot(offset, offset) < (furthest + radius) * (furthest + radius) and other != place and radius:
                speed = avoid_disc(own, speed, pointing, offset, radius)
            search, other = next_near(grid, search, other)
        rows[SPEED, lane] = speed if tile.tick - fixes.ticks[place] <= fix_ticks else 0.0


def watch_distances(
    tile: Tile, grid: Grid, radii: Floats, widest: float, arena: Arena, obstacles: Floats
) -> None:
    """Keep each lane's least distance between centres, and between edges or to a wall. `radii` is by place."""
    rows = tile.rows
    for lane in range(tile.lanes):
        place, here = tile.place + lane, complex(rows[X, lane], rows[Y, lane])
        if math.isnan(here.real):
            continue
        radius, closest, gap = radii[place], rows[CLOSEST, lane], rows[GAP, lane]
        if radius:
            sides = min(
                here.real - arena.left,
                arena.right - here.real,
                here.imag - arena.bottom,
                arena.top - here.imag,
            )
            gap = min(gap, sides - radius)
            for obstacle in obstacles:
                gap = min(gap, abs(complex(obstacle[0], obstacle[1]) - here) - obstacle[2] - radius)
        of_interest = max(closest, gap + radius + widest if radius else 0.0)
        search, other = first_near(tile, grid, lane)
        while other >= 0:
            offset = grid.positions[U(other)] - here
            if dot(offset, offset) < of_interest * of_interest and other != place:
                distance = math.sqrt(dot(offset, offset))
                closest = min(closest, distance)
                gap = min(gap, distance - radius - radii[other]) if radius and radii[other] else gap
            search, other = next_near(grid, search, other)
        rows[CLOSEST, lane], rows[GAP, lane] = closest, gap
