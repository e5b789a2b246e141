"""Network namespaces as computers, with DDS's default discovery between them and nowhere else."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from fleet_support import TRIO, order, until
from phasefleet_ros import network

pytestmark = pytest.mark.system

ROBOTS = {
    "ada": {"type": "create2", "position": [-1.5, 0], "heading": 0.0},
    "bo": {"type": "kobuki", "position": [0, 0], "heading": 1.5, "host": "bo"},
    "cy": {"type": "epuck", "position": [1.5, 0], "heading": -1.2, "host": "cy"},
}


def shell(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


class Host:
    def __init__(self, name):
        self.name, self.prefix = name, ["ip", "netns", "exec", name]

    def lose(self, arriving, leaving=0):
        """Percentages of the packets."""
        chains = (
            f"chain {hook} {{ type filter hook {hook} priority 0; "
            f"{side} eth0 numgen random mod 100 offset 1 <= {percent} drop; }};"
            for hook, side, percent in (("input", "iifname", arriving), ("output", "oifname", leaving))
        )
        shell(f"ip netns exec {self.name} nft 'flush ruleset; table ip radio {{ {' '.join(chains)} }}'")

    def packets_sent(self):
        return json.loads(shell(f"ip -n {self.name} -s -j link show eth0"))[0]["stats64"]["tx"]["packets"]


@pytest.fixture
def hosts():
    switch, *names = (f"phasefleet-{os.getpid()}-{name}" for name in ("switch", *ROBOTS))
    with ExitStack() as stack:
        for name in (switch, *names):
            shell(f"ip netns add {name} && ip -n {name} link set lo up")
            stack.callback(shell, f"ip netns delete {name}")
            shell(f"ip netns exec {name} sysctl -qe net.ipv6.conf.default.disable_ipv6=1")
        shell(f"ip -n {switch} link add air type bridge mcast_snooping 0 && ip -n {switch} link set air up")
        for number, name in enumerate(names, 1):
            shell(f"ip -n {switch} link add port{number} type veth peer name eth0 netns {name}")
            shell(f"ip -n {switch} link set port{number} master air up && ip -n {name} link set eth0 up")
            shell(
                f"ip -n {name} address add 10.77.0.{number}/24 dev eth0 && ip -n {name} route add default dev eth0"
            )
        yield dict(zip(ROBOTS, map(Host, names), strict=True))


def lab_environment():
    """ROS's defaults, but without the shared memory that would let the hosts go round their network."""
    ours = {*network.LOOPBACK, *network.WAYS_OUT}
    return {name: value for name, value in os.environ.items() if name not in ours} | {
        "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"
    }


def test_three_hosts_synchronise_through_loss_and_recover_from_a_partition(
    hosts, start, tmp_path, record_property
):
    def pose(name):
        return json.loads((tmp_path / f"{name}.jsonl").read_text().splitlines()[-2])

    def moving(name):
        return abs(pose(name)["speed"]) > 0.01

    def in_step():
        return all(map(moving, ROBOTS)) and order([pose(name)["heading"] for name in ROBOTS]) > 0.995

    with ExitStack() as stack:
        for name, robot in ROBOTS.items():
            place = ["--position", *map(str, robot["position"]), "--heading", str(robot["heading"])]
            files = ["--link", tmp_path / name, "--poses", tmp_path / f"{name}.jsonl"]
            emulator = subprocess.Popen(
                [sys.executable, "-m", "phasefleet_firmware_sim", robot["type"], *place, *files]
            )
            stack.enter_context(emulator)
            stack.callback(emulator.terminate)
            hosts[name].lose(30)
        until(lambda: all((tmp_path / name).exists() for name in ROBOTS))
        robots = {name: robot | {"port": str(tmp_path / name)} for name, robot in ROBOTS.items()}
        fleet = {
            "duration": 600,
            "omega0": 0.5,
            "arena": "none",
            "robots": robots,
            "timeouts": {"start": 120},
        }
        first, *others = (
            start(
                fleet,
                "--backend",
                "real",
                *(["--host", name] if name != "ada" else ["--go"]),
                prefix=host.prefix,
                env=lab_environment(),
            )
            for name, host in hosts.items()
        )
        first.wait_for("the fleet runs", seconds=150)
        until(in_step, what=lambda: first.log)

        hosts["bo"].lose(100, 100)
        cut = time.monotonic()
        until(lambda: not moving("bo"))
        record_property("seconds to stop", time.monotonic() - cut)
        while time.monotonic() < cut + 10:
            assert not moving("bo")
            time.sleep(0.1)
        until(lambda: moving("ada") and moving("cy"))
        hosts["bo"].lose(30)
        healed = time.monotonic()
        until(in_step, what=lambda: first.log)
        record_property("seconds to recover", time.monotonic() - healed)

        first.interrupt()
        for other in others:
            other.finish()
        until(lambda: not any(map(moving, ROBOTS)))


def test_a_simulation_sends_nothing_to_the_network_whatever_the_callers_settings(hosts, start):
    environment = lab_environment() | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "ROS_STATIC_PEERS": "10.77.0.2",
    }
    run = start(TRIO | {"duration": 2}, "--backend", "ros", prefix=hosts["ada"].prefix, env=environment)
    assert run.finish()["duration"] == 2
    assert hosts["ada"].packets_sent() == 0
