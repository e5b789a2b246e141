"""The watchdog of a base with its own ROS driver, which may obey its last command for ever.

It listens on the base's `cmd_vel` and sends zeros there once commands stop. It stands beside the commands' path
and not in it, so that its own death cannot leave a base driving: the agent then holds the robot instead.
"""

import time

from nav_msgs.msg import Odometry
from rclpy.node import Node

from phasefleet.errors import RunError
from phasefleet_ros.logic import cdr
from phasefleet_ros.logic.messages import NEVER, Base
from phasefleet_ros.nodes.commands import CommandTopic, type_name
from phasefleet_ros.nodes.driver import BEACON_EVERY
from phasefleet_ros.nodes.rivals import UNNAMED
from phasefleet_ros.nodes.runtime import Runtime

POLL = 0.02  # s
ONLOOKERS = ("watchdog", "recorder", "doctor", "rosbag2_recorder", UNNAMED)
TELL_AFTER = 3.0  # s, by when discovery has found whatever there is


def wrong_type(node: Node, topic: CommandTopic) -> str:
    """The message for a base that takes another type than it would be sent, or nothing."""
    listeners = _listeners(node, topic)
    if not listeners or type_name(topic.type) in listeners:
        return ""
    mend = "twist" if topic.stamped else "twist_stamped"
    sent = type_name(topic.type)
    return f"the base takes {listeners[0]} on {topic.name}, but would be sent {sent}; set `command: {mend}`"


def base_problem(node: Node, topic: CommandTopic) -> str:
    if not _listeners(node, topic):
        return f"no base subscribes to {topic.name}; start its driver, or set `cmd_vel_topic`"
    odometry = [found.topic_type for found in node.get_publishers_info_by_topic(topic.odometry)]
    if type_name(Odometry) not in odometry:
        return f"no base publishes {type_name(Odometry)} on {topic.odometry}; start its driver, or set `odom_topic`"
    return wrong_type(node, topic)


def _listeners(node: Node, topic: CommandTopic) -> list[str]:
    found = node.get_subscriptions_info_by_topic(topic.name)
    return [
        one.topic_type
        for one in found
        if one.node_name not in ONLOOKERS and not one.node_name.startswith("_")
    ]


def main(runtime: Runtime) -> None:
    index, bus, uplink = runtime.robots()[0], runtime.bus, runtime.uplink
    name, topic = runtime.fleet.roster.names[index], runtime.command_topic(index)
    commands, send = bus.subscribe(topic.name, topic.type), bus.sender(topic.name, topic.type)
    send_beacon = bus.sender(runtime.topics.under(name, "base"))
    bus.serve()
    began = moving_at = checked_at = time.monotonic()
    told, halted = "", False
    try:
        while runtime.goes_on:
            now = runtime.listen()
            if (
                (taken := commands.take_timed(now))
                and (command := topic.decode(taken[0]))
                and any(command[1:])
            ):
                moving_at, halted = taken[1], False
            # Repeated, in case one is lost; the first goes at once.
            is_due = now - checked_at > BEACON_EVERY
            if now - moving_at >= runtime.fleet.lifetimes.command and (is_due or not halted):
                send(topic.encode(time.time_ns(), 0.0, 0.0))
                halted = True
            if is_due:
                checked_at, problem = now, base_problem(bus.node, topic)
                send_beacon(cdr.numbers(Base(uplink.fingerprint, not problem, NEVER)))
                if now - began > TELL_AFTER and problem != told:
                    if not uplink.epoch and (mistake := wrong_type(bus.node, topic)):
                        raise RunError(f"{name}: {mistake}")
                    told = problem
                    runtime.announce("base", f"{name}: {problem or 'its base is there'}")
            time.sleep(POLL)
    finally:
        send(topic.encode(time.time_ns(), 0.0, 0.0))
