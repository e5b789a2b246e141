"""The size and limits of each type of robot."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Make:
    radius: float  # m
    max_turn_rate: float  # rad/s
    max_wheel_speed: float = math.inf  # m/s
    track: float = 0.0  # m between the wheels
    wheel_diameter: float = 0.0  # m
    counts_per_turn: float = 0.0


BODILESS = ("oscillator", "player")

MAKES = {
    "unicycle": Make(radius=0.06, max_turn_rate=4.0),
    "oscillator": Make(radius=0.0, max_turn_rate=math.inf),
    "player": Make(radius=0.0, max_turn_rate=math.inf),
    "create2": Make(0.175, 4.25, 0.5, track=0.235, wheel_diameter=0.072, counts_per_turn=508.8),
    "epuck": Make(0.037, 4.8, 0.128, track=0.053, wheel_diameter=0.041, counts_per_turn=1000),
    # Above 110°/s the Kobuki's gyro degrades.
    "kobuki": Make(0.177, 1.9, 0.7, track=0.23, wheel_diameter=0.07, counts_per_turn=2578.33),
    # Every build differs, so these two are cautious guesses, and an arduino robot gives its own wheels.
    "arduino": Make(0.15, 2.0, 0.3),
    "ros": Make(0.18, 1.8),
}
