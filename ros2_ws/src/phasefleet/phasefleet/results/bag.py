"""A rosbag2 folder in MCAP, written without ROS so that it can also be repaired anywhere."""

import struct
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO

from mcap.exceptions import McapError
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import Writer
from ruamel.yaml import YAML
from zstandard import ZstdError

from phasefleet.results.drafts import drafted
from phasefleet.results.locks import try_lock

DATA = "bag_0.mcap"
METADATA = "metadata.yaml"


class BagWriter:
    """Whatever was flushed survives a crash. Only `close` makes a bag that other tools open; see `repair_bag`."""

    def __init__(self, folder: Path, data: str = DATA) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._file = folder, (folder / data).open("wb")
        try_lock(self._file)  # tells `repair_bag` that the bag is still being written
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2")
        self._schemas: dict[str, int] = {}
        self._topics: dict[int, tuple[str, str]] = {}
        self._counts: Counter[int] = Counter()
        self._first, self._last = 2**63, 0

    def add_topic(self, name: str, type_name: str, definition: bytes) -> int:
        if type_name not in self._schemas:
            self._schemas[type_name] = self._writer.register_schema(type_name, "ros2msg", definition)
        channel: int = self._writer.register_channel(
            name, "cdr", self._schemas[type_name], {"offered_qos_profiles": ""}
        )
        self._topics[channel] = name, type_name
        return channel

    def write(self, channel: int, nanoseconds: int, data: bytes) -> None:
        self._writer.add_message(channel, nanoseconds, data, nanoseconds)
        self._counts[channel] += 1
        self._first, self._last = min(self._first, nanoseconds), max(self._last, nanoseconds)

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self.finish_data()
        self.write_metadata()

    def finish_data(self) -> None:
        self._writer.finish()
        self._file.close()

    def write_metadata(self) -> None:
        """Last, so that its presence says that the bag is whole."""
        with drafted(self._folder / METADATA) as draft:
            YAML(typ="safe", pure=True).dump({"rosbag2_bagfile_information": self._information()}, draft)

    def _information(self) -> dict[str, object]:
        def span() -> dict[str, object]:
            first = min(self._first, self._last)
            return {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": self._last - first},
                "message_count": self._counts.total(),
            }

        common = {"serialization_format": "cdr", "offered_qos_profiles": ""}
        return {
            "version": 5,
            "storage_identifier": "mcap",
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [DATA],
            "files": [{"path": DATA, **span()}],
            "topics_with_message_count": [
                {
                    "topic_metadata": {"name": name, "type": kind, **common},
                    "message_count": self._counts[channel],
                }
                for channel, (name, kind) in self._topics.items()
            ],
            **span(),
        }


def repair_bag(folder: Path) -> None:
    """Give a bag that was never closed its index and metadata, by copying every whole record."""
    if not (folder / DATA).exists() or (folder / METADATA).exists():
        return
    with (folder / DATA).open("rb") as file:
        if not try_lock(file):
            return
        with drafted(folder / DATA) as draft:
            copy = BagWriter(folder, draft.name)
            _copy_records(file, copy)
            copy.finish_data()
        copy.write_metadata()


def _copy_records(file: IO[bytes], copy: BagWriter) -> None:
    schemas: dict[int, Schema] = {}
    channels: dict[int, int] = {}
    with suppress(McapError, struct.error, ZstdError):  # the end of what reached the disk
        for record in StreamReader(file).records:
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel) and record.id not in channels:
                schema = schemas[record.schema_id]
                channels[record.id] = copy.add_topic(record.topic, schema.name, schema.data)
            elif isinstance(record, Message):
                copy.write(channels[record.channel_id], record.log_time, record.data)
