"""The random generator and the elementary functions, in Python and compiled."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from phasefleet.batch.compiler import bind, plain_entry
from phasefleet.control.elementary import log, phasor, wrap
from phasefleet.control.randomness import MOTION, SENSOR, Address, normals, philox, uniforms

# Random123's known answers for Philox4x32-10: the counter, the key, and the result.
KNOWN = np.array(
    [
        [int(word, 16) for word in row.split()]
        for row in (
            "0 0 0 0 0 0 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
            "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
            "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
        )
    ]
)


def each_philox(count, b, c, d, words, found):
    for i in range(count):
        found[i, 0], found[i, 1], found[i, 2], found[i, 3] = philox(
            words[i, 0], words[i, 1], words[i, 2], words[i, 3], words[i, 4], words[i, 5]
        )


def each_normals(count, b, c, d, seeds, found):
    for i in range(count):
        found[i, 0], found[i, 1], found[i, 2], found[i, 3] = normals(
            uniforms(Address(seeds[i], 3, i), 7, MOTION)
        )


def each_phasor(count, b, c, d, angles, found):
    for i in range(count):
        found[i] = phasor(angles[i])


def each_log(count, b, c, d, numbers, found):
    for i in range(count):
        found[i] = log(numbers[i])


def compiled(probe, values, found):
    bind(probe, values, found, entry=plain_entry)(len(values), 0, 0, 0)
    return found


def test_philox_gives_the_published_answers():
    answers = KNOWN[:, 6:].tolist()
    assert [list(philox(*row[:6].tolist())) for row in KNOWN] == answers
    assert np.transpose(philox(*KNOWN.T[:6])).tolist() == answers
    assert compiled(each_philox, KNOWN, np.zeros((3, 4), np.int64)).tolist() == answers


@given(
    st.integers(0, 2**63 - 1), st.tuples(*[st.integers(0, 2**32 - 1)] * 4), st.tuples(*[st.booleans()] * 4)
)
def test_any_mix_of_ints_and_arrays_gives_the_same_numbers(seed, counter, as_array):
    run, robot, tick, purpose = (
        np.array([n]) if flag else n for n, flag in zip(counter, as_array, strict=True)
    )
    mixed = np.ravel(uniforms(Address(seed, run, robot), tick, purpose)).tolist()
    assert mixed == list(uniforms(Address(seed, *counter[:2]), *counter[2:]))
    assert 0 < min(mixed) <= max(mixed) < 1


def test_neighbouring_addresses_give_independent_uniform_numbers():
    robots = np.arange(50_000)
    addresses = [
        (0, 0, 0, MOTION),
        (1, 0, 0, MOTION),
        (2**32, 0, 0, MOTION),
        (0, 1, 0, MOTION),
        (0, 0, 1, MOTION),
    ]
    streams = np.concatenate(
        [
            uniforms(Address(seed, run, robots), tick, purpose)
            for seed, run, tick, purpose in [*addresses, (0, 0, 0, SENSOR)]
        ]
    )
    assert min(stats.kstest(stream, "uniform").pvalue for stream in streams) > 1e-4
    correlations = np.corrcoef([*streams, np.roll(streams[0], 1)])
    assert np.abs(correlations - np.eye(25)).max() < 4.5 / np.sqrt(len(robots))


def test_compiled_normals_are_normal_and_agree_with_python():
    found = compiled(each_normals, np.full(100_000, 2**62 + 5), np.zeros((100_000, 4)))
    plain = [normals(uniforms(Address(2**62 + 5, 3, robot), 7, MOTION)) for robot in range(500)]
    assert np.abs(found[:500] - plain).max() < 1e-14
    assert stats.kstest(found.ravel(), "norm").pvalue > 1e-3
    assert np.abs(np.corrcoef(found.T) - np.eye(4)).max() < 0.015


@pytest.mark.parametrize("largest", [1e-6, np.pi, 1e3, 1e9])
def test_the_compiled_phasor_is_within_a_few_roundings(largest):
    angles = np.append(
        np.random.default_rng(0).uniform(-largest, largest, 200_000), np.arange(-8, 9) * np.pi / 2
    )
    found = compiled(each_phasor, angles, np.zeros(len(angles), complex))
    assert np.abs(found - np.exp(1j * angles)).max() < 1e-15


def test_the_compiled_log_is_within_a_few_roundings():
    random = np.random.default_rng(0)
    numbers = np.concatenate(
        [
            10 ** random.uniform(-300, 300, 100_000),
            random.uniform(0.5, 2, 100_000),
            1 + np.arange(-9, 10) * 2.0**-33,
        ]
    )
    error = compiled(each_log, numbers, np.zeros(len(numbers))) - np.log(numbers)
    assert (np.abs(error) <= 1e-15 * np.abs(np.log(numbers))).all()


@given(st.floats(-1e6, 1e6))
def test_wrapping_keeps_the_direction(angle):
    assert abs(wrap(angle)) <= np.pi + 1e-9
    assert phasor(wrap(angle)) == pytest.approx(phasor(angle), abs=1e-9)
