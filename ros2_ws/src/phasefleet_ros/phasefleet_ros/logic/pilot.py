"""One robot's tick on a node: its policy, then its wheels' limits, then the safety rules."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.control.elementary import phasor
from phasefleet.control.neighbours import Heard, Neighbours
from phasefleet.control.policy import STATE_SIZE, Clock, Tick, tick_at
from phasefleet.control.randomness import Address
from phasefleet.control.safety import avoid_disc, avoid_walls, horizon, within_wheels
from phasefleet.control.turns import Turns, begins_slot, chosen, luck, priority, up_to_date
from phasefleet.fleet.fleet import Fleet
from phasefleet_ros.logic.cdr import Pose
from phasefleet_ros.logic.uplink import Disc


class Part(NamedTuple):
    """What one robot does in one stage."""

    law: Any
    clock: Clock
    turns: Turns | None
    channels: int
    memory: list[float]
    prepared: list[float]  # the memory as it began


class Pilot:
    def __init__(self, fleet: Fleet, robot: int, omega: Floats) -> None:
        """`omega` is the natural turn rate that each robot of the fleet knows of itself."""
        self._fleet, self._robot, self._omega = fleet, robot, omega
        self._address = Address(fleet.settings.seed, fleet.settings.run, robot)
        self._chassis, self._walls = fleet.chassis_of(fleet.roster[robot]), fleet.settings.walls
        self.weights = fleet.graph.neighbours(robot)
        self._parts = self._prepare(fleet)
        self._part = self._parts[0]
        self.turn_rate = 0.0

    def _prepare(self, fleet: Fleet) -> list[Part]:
        known = fleet.known(
            np.array([self._robot]), np.array([fleet.settings.run]), self._omega[None], [fleet.graph]
        )
        parts: list[Part] = []
        for stage in fleet.stages:
            group = next(group for group in stage.groups if group.first <= self._robot < group.stop)
            prepared = group.policy.memory(known)[:, 0].tolist()
            memory = parts[0].memory if group.own and parts else list(prepared)
            turns, channels = stage.policy.turns(stage.clock), len(stage.policy.harmonics(fleet.size))
            parts.append(
                Part(group.policy.module, fleet.clock_of(stage, group), turns, channels, memory, prepared)
            )
        return parts

    def retune(self, fleet: Fleet) -> None:
        """Take what the new settings change in the memory, and keep what has been learnt."""
        for part, fresh in zip(self._parts, self._prepare(fleet), strict=True):
            for entry, (before, after) in enumerate(zip(part.prepared, fresh.prepared, strict=True)):
                if before != after:
                    part.memory[entry] = part.prepared[entry] = after

    @property
    def state(self) -> Sequence[float]:
        return self._part.memory[:STATE_SIZE]

    def _tick(self, number: int, pose: Pose, weight: float) -> Tick:
        clock, pointing = self._part.clock, phasor(pose.heading)
        return tick_at(
            clock, number, pose.heading, pointing, pose.position, weight, self.turn_rate, self._address
        )

    def speak(self, number: int, stage: int, pose: Pose) -> list[complex]:
        self._part = part = self._parts[stage]
        say = [0j] * part.channels
        part.law.speak(self._tick(number, pose, 0.0), part.memory, say)
        return say

    def steer(self, number: int, pose: Pose, neighbours: Neighbours) -> tuple[float, Heard]:
        """The nominal turn rate."""
        part, heard = self._part, neighbours.heard(self._address, self.weights, pose.position)
        tick = self._tick(number, pose, heard.weight)
        if part.turns and self._has_turn(part.turns, number, heard.oldest):
            part.law.revise(
                tick,
                part.memory,
                heard.sums,
                *part.law.propose(part.memory, *luck(part.turns, self._address, number)),
            )
        return tick.omega0 + float(part.law.steer(tick, part.memory, heard.sums)), heard

    def _has_turn(self, turns: Turns, number: int, oldest: int) -> bool:
        if not (begins_slot(turns, number) and up_to_date(turns, number, oldest)):
            return False
        seed, run, robot = self._address
        if turns.sequential:
            return bool(chosen(seed, run, number, self._fleet.size) == robot)
        own = priority(self._address, number)
        return all(priority(Address(seed, run, rival), number) < own for rival in self.weights)

    def limit(
        self, nominal: float, pose: Pose, discs: list[Disc], fix_age: float, margin: float
    ) -> tuple[float, float]:
        """The speed and turn rate to apply. `fix_age` is that of this robot's position as the others have it."""
        chassis = self._chassis
        speed, turn_rate = within_wheels(chassis, nominal)
        if not chassis.size:
            return speed, turn_rate
        if fix_age > self._fleet.lifetimes.fix or math.isnan(pose.position.real):
            return 0.0, turn_rate
        if margin:
            chassis = chassis._replace(clearance=chassis.clearance + margin)
        here, pointing, furthest = pose.position, phasor(pose.heading), horizon(chassis)
        speed = avoid_walls(chassis, speed, pointing, here, self._walls)
        for other, (centre, radius) in enumerate(discs):
            if abs(centre - here) < furthest + radius and radius and other != self._robot:
                speed = avoid_disc(chassis, speed, pointing, centre - here, radius)
        return speed, turn_rate
