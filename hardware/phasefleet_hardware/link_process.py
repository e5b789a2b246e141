"""The process around a link. It loads only the standard library and pyserial, and ends when its driver does.

Standard input is the socket to the driver. The arguments are the driver's process id and the setup as JSON.
"""

import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import closing

from phasefleet_hardware.link import Link
from phasefleet_hardware.messages import Channel, Setup

REPORT_PERIOD = 0.1  # s, when nothing changes


def serve(link: Link, channel: Channel, driver_pid: int) -> None:
    reported, reported_at = None, 0.0
    # A child that the driver forked can hold the socket open after the driver has died.
    while not channel.ended and os.getppid() == driver_pid:
        now = time.monotonic()
        link.step(now)
        report = link.report()
        if report != reported or now - reported_at >= REPORT_PERIOD:
            channel.send(report)
            reported, reported_at = report, now
        inputs = [channel.socket.fileno(), *([link.port.fileno()] if link.port else [])]
        if inputs[0] in select.select(inputs, [], [], max(link.due - time.monotonic(), 0))[0]:
            for message in channel.receive():
                link.obey(message, time.monotonic())


def main(driver_pid: str, setup: str) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with closing(Link(Setup(*json.loads(setup)))) as link:
        serve(link, Channel(socket.socket(fileno=sys.stdin.fileno())), int(driver_pid))


if __name__ == "__main__":
    main(*sys.argv[1:])
