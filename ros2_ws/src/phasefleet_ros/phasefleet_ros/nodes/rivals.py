"""Looking out for another fleet, and for a real base that answers to a simulated robot's name."""

from typing import Any

from phasefleet.errors import RunError
from phasefleet_ros.nodes.runtime import Runtime

OUR_NODES = ("simulator", "driver", "recorder")
UNNAMED = "_NODE_NAME_UNKNOWN_"  # until its participant has said whose it is
ADVICE = "end it, or give this fleet another `namespace` or ROS_DOMAIN_ID"


def check_names_are_free(runtime: Runtime) -> None:
    node, topics = runtime.bus.node, runtime.topics
    if node.count_publishers(topics.fleet("heartbeat")) > 1:
        raise RunError(f"another fleet's supervisor already publishes {topics.fleet('heartbeat')}; {ADVICE}")
    if runtime.backend == "real":
        return
    for name in runtime.fleet.roster.names:
        odometry = topics.under(name, "odom")
        publishers = node.get_publishers_info_by_topic(odometry)
        if rival := _stranger(publishers, odometry, name) or obeying_base(runtime, name):
            raise RunError(rival)
        if len(publishers) > 1:
            raise RunError(f"two nodes publish {odometry}, so one may be a real base named {name}; {ADVICE}")


def obeying_base(runtime: Runtime, name: str) -> str:
    """Anyone may watch a robot's commands, but a node in its own namespace is taken to obey them."""
    namespace, commands = runtime.topics.under(name), runtime.topics.under(name, "cmd_vel")
    listeners = runtime.bus.node.get_subscriptions_info_by_topic(commands)
    return _stranger([found for found in listeners if found.node_namespace == namespace], commands, name)


def _stranger(endpoints: list[Any], topic: str, name: str) -> str:
    for found in endpoints:
        if found.node_name not in (*OUR_NODES, UNNAMED):
            owner = f"{found.node_namespace.rstrip('/')}/{found.node_name}"
            return f"{owner} already uses {topic}, so it may be a real base named {name}; {ADVICE}"
    return ""
