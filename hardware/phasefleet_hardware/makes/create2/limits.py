"""What a Create 2 can do."""

import math

from phasefleet_hardware.codec import Limits

MM_PER_COUNT = math.pi * 72 / 508.8  # as the firmware believes
STEP = 28.5  # mm/s between the speeds that a wheel can hold
FLAT = 12.5  # V, of a 14.4 V pack

LIMITS = Limits(
    baud=115200,
    counter_bits=16,
    top_rate=17 * STEP / MM_PER_COUNT,
    dither=0.499 * STEP / MM_PER_COUNT,  # under half a step, so that a slow wheel is never sent backwards
    if_silent="the robot is awake (press Clean once) and charged",
)
