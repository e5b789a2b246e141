"""A healthy fleet on real nodes, seen from outside."""

import math
import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from rosbags.highlevel import AnyReader
from std_msgs.msg import Float64MultiArray
from visualization_msgs.msg import MarkerArray

from fleet_support import TRIO, Base, Client, Motion, phasefleet, until, yaw

ROS = ("--backend", "ros")


def test_a_fleet_synchronises_at_omega0_through_delay_and_loss(start):
    run = start(TRIO | {"duration": 12, "network": {"delay": 0.5, "loss": 0.3}}, *ROS)
    summary = run.finish()
    frames = np.load(run.out / "trace.npy")
    late = frames[frames["time"] >= 8]
    rates = np.polyfit(late["time"], np.unwrap(late["heading"], axis=0), 1)[0]
    assert summary["outcome"] == "reached"
    assert rates == pytest.approx([0.5] * 3, rel=0.01)
    assert (run.out / "run.png").read_bytes().startswith(b"\x89PNG")
    with AnyReader([run.out / "bag"]) as bag:
        poses = [c for c in bag.connections if c.topic == "/ada/pose"]
        *_, (connection, _, data) = bag.messages(poses)
        last = bag.deserialize(data, connection.msgtype).pose.position
        assert all(bag.deserialize(data, c.msgtype) for c, _, data in bag.messages())
    assert math.dist([last.x, last.y], summary["robots"]["ada"]["position"]) < 0.03


def test_topics_frames_and_parameters_under_a_namespace(start, client):
    fleet = TRIO | {
        "namespace": "/lab",
        "robots": TRIO["robots"] | {"cy": TRIO["robots"]["cy"] | {"command": "twist"}},
    }
    kinds = {
        "/lab/bo/odom": Odometry,
        "/lab/bo/pose": PoseStamped,
        "/lab/bo/cmd_vel": TwistStamped,
        "/lab/cy/cmd_vel": Twist,
        "/lab/bo/state": Float64MultiArray,
        "/lab/fleet/markers": MarkerArray,
        "/diagnostics": DiagnosticArray,
    }
    heard = {topic: client.listen(topic, kind) for topic, kind in kinds.items()}
    run = start(fleet, *ROS)
    until(
        lambda: all(heard.values()) and heard["/lab/cy/cmd_vel"][-1][1].linear.x == 0.1, what=lambda: run.log
    )
    odometry, pose = heard["/lab/bo/odom"][0][1], heard["/lab/bo/pose"][0][1]
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("lab/bo/odom", "lab/bo/base_link")
    assert (yaw(odometry.pose.pose.orientation), pose.header.frame_id) == (0, "map")
    assert yaw(pose.pose.orientation) == pytest.approx(1, abs=0.3)
    until(
        lambda: (
            {marker.ns for marker in heard["/lab/fleet/markers"][-1][1].markers}
            >= {"robots", "edges", "order"}
        )
    )

    def neighbours_heard():
        statuses = heard["/diagnostics"][-1][1].status[1:]
        return [pair.value for status in statuses for pair in status.values if pair.key == "neighbours heard"]

    until(lambda: neighbours_heard() == ["2"] * 3)
    for node in ("bo/agent", "fleet/supervisor", "fleet/simulator", "fleet/recorder"):
        names = client.call(
            ListParameters, f"/lab/{node}/list_parameters", ListParameters.Request()
        ).result.names
        ours = [name for name in names if name != "use_sim_time"]
        answer = client.call(
            DescribeParameters, f"/lab/{node}/describe_parameters", DescribeParameters.Request(names=ours)
        )
        assert "fleet" in ours
        assert all(descriptor.description for descriptor in answer.descriptors)
    assert phasefleet("stop").returncode == 0
    run.wait_for("the operator stopped it")


def test_the_gain_is_validated_changed_at_one_tick_and_recorded(start, client):
    # With constant detuning the robots lock at a distance that the gain sets.
    robots = {"a": {"omega": 0.2, "heading": 0.2}, "b": {"omega": -0.2, "heading": -0.2}}
    run = start({"duration": 600, "robots": robots, "defaults": {"type": "oscillator"}}, *ROS, "--lockstep")
    run.wait_for("the fleet runs")

    def set_gain(value):
        request = SetParameters.Request(parameters=[Parameter("gain", value=value).to_parameter_msg()])
        return client.call(SetParameters, "/fleet/supervisor/set_parameters", request).results[0]

    assert "unstable" in set_gain(50.0).reason
    assert not any(set_gain(value).successful for value in (-1.0, math.nan, "high"))
    assert set_gain(3).successful
    run.wait_for("the gain is 3")
    until(lambda: (run.out / "events.jsonl").exists() and "gain" in (run.out / "events.jsonl").read_text())
    recorded = (run.out / "trace.npy").stat().st_size
    until(lambda: (run.out / "trace.npy").stat().st_size > recorded + 10_000)
    (change,) = (event for event in run.interrupt()["events"] if event["event"] == "gain")
    frames = np.load(run.out / "trace.npy")[:-1]
    gains = -frames["turn_rate"] / np.sin(frames["heading"] - frames["heading"][:, ::-1])
    assert gains[frames["time"] < change["time"]] == pytest.approx(1)
    assert gains[frames["time"] >= change["time"]] == pytest.approx(3)
    assert frames["time"][-1] > change["time"]


def test_the_terminal_shows_the_fleet_and_its_keys_stop_resume_and_end_it(start, client):
    motion, commands = Motion.of_odometry(client, "/ada/odom"), client.listen("/ada/cmd_vel", TwistStamped)
    terminal, device = pty.openpty()
    run = start(TRIO, *ROS, stdin=device, stderr=device, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"})
    screen = bytearray()

    def shows(text):
        while select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 65536))
        return text in screen

    until(
        lambda: shows(b"running") and shows(b"data age") and shows(b"0.10 m/s"), what=lambda: screen.decode()
    )
    os.write(terminal, b" ")
    until(lambda: shows(b"the fleet is stopped"))
    motion.wait_until(False)
    os.write(terminal, b"\n")
    until(lambda: shows(b"runs again"))
    motion.wait_until(True)
    run.process.send_signal(signal.SIGTSTP)
    until(lambda: shows(b"") and screen.count(b"the operator stopped it") == 2)
    motion.wait_until(False)
    run.processes()
    run.process.send_signal(signal.SIGINT)
    until(lambda: shows(b"Traceback") or run.process.poll() is not None)
    assert run.finish(130)["outcome"] == "stopped"
    assert not shows(b"Traceback")
    assert commands[-1][1].twist == Twist()
    assert not run.processes()
    os.close(terminal)
    os.close(device)


@pytest.mark.heavy
def test_forty_agents_in_a_process_each_all_hear_their_neighbours(start):
    run = start({"robots": 40, "graph": "ring", "duration": 600, "omega0": 0.5}, *ROS)

    def all_hear_two():
        pairs = [
            pair for _, message in diagnostics[-1:] for status in message.status for pair in status.values
        ]
        return [pair.value for pair in pairs if pair.key == "neighbours heard"] == ["2"] * 40

    # It closes before the fleet does, since so many leaving at once can deadlock Fast DDS in this process.
    with closing(Client()) as client:
        run.wait_for("the fleet runs", seconds=150)
        diagnostics = client.listen("/diagnostics", DiagnosticArray)
        until(all_hear_two, what=lambda: run.log)
    assert len(run.nodes("agent")) == 40
    run.interrupt()
    assert not run.processes()


def test_nodes_started_one_by_one_run_a_lone_robot_named_no(domain, tmp_path):
    (tmp_path / "lone.yaml").write_text("duration: 3\nomega0: 0.5\nrobots:\n  no: {heading: 1}\n")

    def node(name, *parameters, flags=()):
        arguments = [word for parameter in ("fleet:=lone.yaml", *parameters) for word in ("-p", parameter)]
        command = [sys.executable, *flags, "-m", "phasefleet_ros", name, "--ros-args", *arguments]
        with (tmp_path / f"{name}.log").open("w") as log:
            return subprocess.Popen(command, cwd=tmp_path, stderr=log)

    nodes = [
        node("agent", "robot:=no", flags=["-X", "importtime"]),
        node("simulator"),
        node("recorder", "out:=out"),
    ]
    nodes.append(node("supervisor", "listeners:=recorder"))
    try:
        assert [one.wait(60) for one in nodes] == [0] * 4
    finally:
        for one in nodes:
            one.kill()
    assert 1 < np.load(tmp_path / "out/trace.npy")["heading"][-1, 0] < 2.55  # less for any ticks it was late
    imported = {line.rpartition("|")[2].strip() for line in (tmp_path / "agent.log").read_text().splitlines()}
    assert "rclpy" in imported
    assert not imported & {"numba", "scipy", "networkx", "matplotlib"}


def test_a_simulation_refuses_to_start_beside_another_fleet(start):
    start(TRIO | {"processes": 1}, *ROS).wait_for("the fleet runs")
    second = start(TRIO, *ROS)
    second.finish(1)
    assert "/fleet is already running" in second.log
    assert not second.out.exists()


def test_a_simulation_refuses_to_start_beside_a_real_base_and_sends_it_nothing(start, client):
    client.node.create_publisher(Odometry, "/bo/odom", 10)
    commands = client.listen("/bo/cmd_vel", TwistStamped)
    run = start(TRIO | {"processes": 1}, *ROS)
    run.finish(1)
    assert "/bo/odom, so " in run.log
    assert "may be a real base named bo" in run.log
    assert not commands
    assert not any(run.out.iterdir())


def test_a_simulation_stops_when_a_real_base_of_the_same_name_is_switched_on(start):
    run = start(TRIO | {"processes": 1}, *ROS)
    run.wait_for("the fleet runs")
    with closing(Client("/bo")) as own_node:
        base = Base(own_node, "bo", [0, 0], 0)
        run.wait_for("stopped until it is resumed: /bo/client already uses /bo/cmd_vel")
        base.motion.wait_until(False, samples=30)
