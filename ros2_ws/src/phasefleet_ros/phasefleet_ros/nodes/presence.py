"""Whether a base with its own ROS driver is there, and takes what it would be sent."""

from nav_msgs.msg import Odometry
from rclpy.node import Node

from phasefleet_ros.nodes.base_topics import BaseTopics, type_name
from phasefleet_ros.nodes.rivals import UNNAMED

ONLOOKERS = ("watchdog", "recorder", "doctor", "rosbag2_recorder", UNNAMED)


def wrong_type(node: Node, base: BaseTopics) -> str:
    """The message for a base that takes another type than it would be sent, or nothing."""
    listeners = _listeners(node, base)
    if not listeners or type_name(base.type) in listeners:
        return ""
    mend = "twist" if base.stamped else "twist_stamped"
    sent = type_name(base.type)
    return (
        f"the base takes {listeners[0]} on {base.commands}, but would be sent {sent}; set `command: {mend}`"
    )


def base_problem(node: Node, base: BaseTopics) -> str:
    if not _listeners(node, base):
        return f"no base subscribes to {base.commands}; start its driver, or set `cmd_vel_topic`"
    odometry = [found.topic_type for found in node.get_publishers_info_by_topic(base.odometry)]
    if type_name(Odometry) not in odometry:
        return f"no base publishes {type_name(Odometry)} on {base.odometry}; start its driver, or set `odom_topic`"
    return wrong_type(node, base)


def _listeners(node: Node, base: BaseTopics) -> list[str]:
    found = node.get_subscriptions_info_by_topic(base.commands)
    return [
        one.topic_type
        for one in found
        if one.node_name not in ONLOOKERS and not one.node_name.startswith("_")
    ]
