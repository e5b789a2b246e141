"""The bag, as the independent `rosbags` library reads it. A copy of a live folder stands for a crash."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from rosbags.rosbag2 import Reader

from phasefleet.results.bag import CHUNK_BYTES, DATA, METADATA, LiveBag, repair_bag

SIZE = CHUNK_BYTES // 10


def begin(folder):
    bag = LiveBag(folder)
    return bag, [bag.add_topic(name, "std_msgs/msg/String", b"string data") for name in ("/a", "/b")]


def message(number, size=SIZE):
    return ("/a", "/b")[number % 2], number, bytes([number % 256]) * size


def record(bag, channels, numbers, size=SIZE):
    for number in numbers:
        bag.write(channels[number % 2], *message(number, size)[1:])
    bag.flush()


def read(folder):
    assert {path.name for path in folder.iterdir()} == {DATA, METADATA}
    with Reader(folder) as reader:
        return [(connection.topic, time, bytes(data)) for connection, time, data in reader.messages()]


@settings(max_examples=25)
@given(bursts=st.lists(st.integers(0, 12), min_size=1, max_size=6))
def test_every_flushed_message_survives_a_crash_once(tmp_path_factory, bursts):
    folder = tmp_path_factory.mktemp("bags")
    bag, channels = begin(folder / "live")
    for burst in bursts:
        record(bag, channels, range(bag.count, bag.count + burst))
    crashed = shutil.copytree(folder / "live", folder / "crashed")
    bag.close()
    repair_bag(crashed)
    assert read(crashed) == read(folder / "live") == [message(number) for number in range(sum(bursts))]
    shutil.rmtree(folder)


@pytest.mark.parametrize(("lost_bytes", "kept"), [(1, 5), (SIZE, 5), (SIZE + 40, 4), (10 * SIZE, 2)])
def test_a_torn_write_loses_only_the_messages_in_it(tmp_path, lost_bytes, kept):
    bag, channels = begin(tmp_path / "live")
    record(bag, channels, range(2))
    record(bag, channels, range(2, 6))
    crashed = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    bag.close()
    (tail,) = crashed.glob(".*")
    tail.write_bytes(tail.read_bytes()[:-lost_bytes])
    repair_bag(crashed)
    assert read(crashed) == [message(number) for number in range(kept)]


def test_a_crash_between_a_chunk_and_the_end_of_its_tail_repeats_nothing(tmp_path):
    bag, channels = begin(tmp_path / "live")
    record(bag, channels, range(2))
    record(bag, channels, range(2, 6))
    crashed = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    record(bag, channels, range(6, 16))
    shutil.copy(tmp_path / "live" / DATA, crashed)
    bag.close()
    repair_bag(crashed)
    assert read(crashed) == [message(number) for number in range(16)]


def test_flushing_often_adds_nothing_to_the_index_that_is_kept_in_memory(tmp_path):
    bag, channels = begin(tmp_path)
    for number in range(500):
        record(bag, channels, [number], size=100)
    repair_bag(tmp_path)  # leaves a bag that is being written alone
    bag.close()
    with (tmp_path / DATA).open("rb") as file:
        assert len(make_reader(file).get_summary().chunk_indexes) <= 2
    assert len(read(tmp_path)) == 500


def test_a_crashed_bag_of_format_1_opens_whole(tmp_path):
    crashed = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1/crashed-bag", tmp_path / "bag")
    repair_bag(crashed)
    assert read(crashed) == [message(number, 8) for number in range(6)]
