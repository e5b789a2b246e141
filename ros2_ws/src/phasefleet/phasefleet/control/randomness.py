"""Addressed randomness: every number is a function of (seed, run, robot, tick, purpose).

The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011). `philox` and `uniforms`
also take int64 arrays.
"""

import math
from typing import NamedTuple

from phasefleet.arrays import Numbers
from phasefleet.control.elementary import TAU, log, phasor

# Purposes. A radio link adds its sender's number above the lowest byte.
START, PLACE, GRAPH, MOTION, SENSOR, NUDGE, TURN, POLICY, RADIO, RELAY = range(10)

WORD = 0xFFFFFFFF


class Address(NamedTuple):
    seed: int
    run: Numbers
    robot: Numbers


Four = tuple[Numbers, Numbers, Numbers, Numbers]


def multiply_words(a: int, b: Numbers) -> tuple[Numbers, Numbers]:
    """The upper and lower words of a product, each right in its lowest 32 bits."""
    product = a * (b & WORD)
    # A Python int never wraps, and past 63 bits it could not meet an array.
    return product >> 32, product & WORD


def philox(a: Numbers, b: Numbers, c: Numbers, d: Numbers, key0: int, key1: int) -> Four:
    """Four random 32-bit words from four counter words and two key words."""
    for _ in range(10):
        a_high, a_low = multiply_words(0xD2511F53, a)
        c_high, c_low = multiply_words(0xCD9E8D57, c)
        a, b, c, d = c_high ^ b ^ key0, c_low, a_high ^ d ^ key1, a_low
        key0, key1 = key0 + 0x9E3779B9, key1 + 0xBB67AE85
    return a & WORD, b & WORD, c & WORD, d & WORD


def unit(word: Numbers) -> Numbers:
    """A 32-bit word as a number strictly between 0 and 1."""
    return (word + 0.5) * 2.0**-32


def uniforms(address: Address, tick: Numbers, purpose: Numbers) -> Four:
    """Four independent numbers, uniform on (0, 1)."""
    a, b, c, d = philox(tick, address.robot, address.run, purpose, address.seed & WORD, address.seed >> 32)
    return unit(a), unit(b), unit(c), unit(d)


def normal_pair(a: float, b: float) -> tuple[float, float]:
    """Two independent standard normal numbers from two uniform ones, by Box and Muller's transform."""
    length, direction = math.sqrt(-2 * log(a)), phasor(TAU * b)
    return length * direction.real, length * direction.imag


def normals(drawn: Four) -> tuple[float, float, float, float]:
    """Four independent standard normal numbers from four uniform ones."""
    a, b, c, d = drawn
    return normal_pair(a, b) + normal_pair(c, d)
