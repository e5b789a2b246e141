"""What a Kobuki can do."""

import math

from phasefleet_hardware.codec import Limits

# The geometry by which the firmware turns a speed and a radius into wheel rates.
MM_PER_COUNT = math.pi * 70 / 2578.33
HALF_TRACK = 115  # mm
FLAT = 13.2  # V

LIMITS = Limits(
    baud=115200,
    counter_bits=16,
    top_rate=700 / MM_PER_COUNT,
    dither=3 / MM_PER_COUNT,
    if_silent="the robot is switched on; its port opens even when it is off",
)
