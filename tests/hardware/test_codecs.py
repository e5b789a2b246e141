"""The codecs against bytes from specifications, other clients and real robots, and against noise."""

import math
import os
import random
from functools import reduce
from operator import xor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardware.rig import GEOMETRY, SERIAL_MAKES
from phasefleet_firmware_sim.body import Body
from phasefleet_firmware_sim.line import corrupted
from phasefleet_firmware_sim.makes import FIRMWARES
from phasefleet_hardware.codec import counted
from phasefleet_hardware.makes import CODECS

FUZZ_INPUTS = int(os.environ.get("PHASEFLEET_FUZZ_INPUTS", "3000"))
KOBUKI_COUNTS_PER_MM = 1 / 0.0852921


def exchange(codec, firmware):
    firmware.receive(codec.prompt())
    firmware.tick()
    reply = bytes(firmware.output)
    firmware.output.clear()
    return reply


def introduced(make):
    """A codec that has identified its firmware."""
    codec = CODECS[make]()
    firmware = FIRMWARES[make](Body(GEOMETRY[make]), FIRMWARES[make].variants[0])
    firmware.receive(codec.stop + codec.hello)
    assert any(codec.feed(exchange(codec, firmware)) for _ in range(20))
    return codec, firmware


@pytest.mark.parametrize(
    ("before", "after", "bits", "moved"),
    [(4, 65530, 16, -10), (4, -6, 16, -10), (32767, -32768, 16, 1), (2147483000, -2147482532, 32, 1764)],
)
def test_counters_wrap(before, after, bits, moved):
    assert counted(before, after, bits) == moved


@pytest.mark.parametrize(
    ("make", "left", "right", "expected"),
    [
        ("create2", -200 / 0.444565, 200 / 0.444565, "00 00 00 00 91 00 c8 ff 38"),
        ("epuck", 200, -200, "bc c8 00 38 ff 00"),
        ("arduino", 606, -303, b"m 20 -10\r".hex()),
        *[
            ("kobuki", left * KOBUKI_COUNTS_PER_MM, right * KOBUKI_COUNTS_PER_MM, "aa 55 06 01 04 " + rest)
            for left, right, rest in [
                (0, 0, "00 00 00 00 03"),
                (200, 200, "c8 00 00 00 cb"),
                (-115, 115, "73 00 01 00 71"),
                (115, -115, "8d ff 01 00 70"),
                (85, 315, "3b 01 c8 00 f1"),
                (100, -100 * 15 / 215, "64 00 9c ff 04"),
            ]
        ],
    ],
)
def test_drive_commands_match_known_bytes(make, left, right, expected):
    assert CODECS[make]().drive(left, right)[0] == bytes.fromhex(expected)


@pytest.mark.parametrize("make", ["create2", "epuck", "kobuki"])
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(left=st.floats(-1, 1), right=st.floats(-1, 1))
def test_a_codec_knows_the_rates_that_its_command_really_gives(make, left, right):
    codec, firmware = introduced(make)
    data, rates = codec.drive(left * codec.limits.top_rate, right * codec.limits.top_rate)
    firmware.receive(data)
    assert [wheel.target for wheel in firmware.body.wheels] == pytest.approx(rates, rel=1e-4, abs=1e-6)


def test_a_real_kobukis_core_block_is_read_and_unknown_blocks_are_skipped():
    core = "01 0f 64 bb 00 00 00 39 09 c5 0a 00 00 00 00 9c 00"
    payload = bytes.fromhex(core + " 63 02 aa 55 04 07 28 23 00 00 00 00 00")
    body = bytes([len(payload)]) + payload
    frame = b"\xaa\x55" + body + bytes([reduce(xor, body)])
    [sample] = CODECS["kobuki"]().feed(frame[:9] + frame)  # a torn frame hides the start of a good one
    assert (sample.left, sample.right, sample.battery, sample.hazard) == (2361, 2757, 15.6, None)
    assert sample.gyro == pytest.approx(math.pi / 2)


def test_the_andino_look_alike_is_refused():
    codec = CODECS["arduino"]()
    assert codec.feed(b"Unknown command.\r\nOK\r\nUnknown command.\r\n0 0\r\n0 0\r\n0 0\r\n") == []
    assert "Andino" in codec.refusal


@pytest.mark.parametrize("make", SERIAL_MAKES)
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(left=st.integers(0, 32767), right=st.integers(0, 32767))
def test_a_reply_reads_the_same_split_at_any_byte(make, left, right):
    codec, firmware = introduced(make)
    firmware.body.left.count, firmware.body.right.count = left, right
    for cut in range(90):
        reply = exchange(codec, firmware)
        samples = codec.feed(reply[:cut]) + codec.feed(reply[cut:])
        assert [(sample.left, sample.right) for sample in samples] == [(left, right)]


def test_no_flipped_bit_passes_for_a_distant_count(make):
    codec, firmware = introduced(make)
    firmware.body.left.count, firmware.body.right.count = 12345, 23456
    samples = []
    for bit in range(8 * 90):
        reply = bytearray(exchange(codec, firmware))
        reply[bit // 8 % len(reply)] ^= 1 << bit % 8
        samples += codec.feed(bytes(reply)) + codec.feed(exchange(codec, firmware))
    assert len(samples) > 500
    assert max(abs(sample.left - 12345) + abs(sample.right - 23456) for sample in samples) <= 40


def fuzzed(chance, valid):
    match chance.randrange(4):
        case 0:
            return chance.randbytes(chance.randrange(64))
        case 1:
            return corrupted(valid, 0.05, chance)
        case 2:
            return valid[chance.randrange(len(valid)) :][: chance.randrange(len(valid))]
    return bytes([chance.choice(valid)]) * chance.randrange(64)


def test_a_codec_survives_noise_in_bounded_memory_and_then_recovers(make):
    chance = random.Random(make)
    codec, firmware = introduced(make)
    stranger = CODECS[make]()  # still waiting for the robot to identify itself
    valid = exchange(codec, firmware)
    for _ in range(FUZZ_INPUTS):
        data = fuzzed(chance, valid)
        for parser in (codec, stranger):
            parser.feed(data)
            assert len(parser.buffer) <= 256
        if chance.random() < 0.2:
            codec.prompt()
    firmware.body.left.count = 1234
    samples = [sample for _ in range(6) for sample in codec.feed(exchange(codec, firmware))]
    assert samples[-1].left == 1234


def test_a_firmware_survives_noise_and_the_stop_sequence_still_works(make):
    chance = random.Random(make)
    codec, firmware = introduced(make)
    valid = codec.hello + codec.drive(500, 300)[0] + codec.prompt()
    for _ in range(FUZZ_INPUTS):
        firmware.receive(fuzzed(chance, valid))
        assert len(firmware.output) < 100_000
        firmware.output.clear()
    for _ in range(80):  # noise can open a Create 2 song of 510 bytes
        firmware.receive(codec.stop + codec.hello)
    assert [wheel.target for wheel in firmware.body.wheels] == [0, 0]
