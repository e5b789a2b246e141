"""What an e-puck can do."""

from phasefleet_hardware.codec import Limits

# A step lasts a whole number of ticks of a clock, so speeds lie far apart near the top. Ticks per second:
EPUCK1_CLOCK = 10_000
EPUCK2_CLOCK = 50_000
FLAT = 2  # percent, on an e-puck 2

LIMITS = Limits(
    baud=115200,
    counter_bits=16,
    top_rate=1000,
    dither=100,
    if_silent="the robot is on and paired, with its selector at 3 for Bluetooth or 8 for USB",
)
