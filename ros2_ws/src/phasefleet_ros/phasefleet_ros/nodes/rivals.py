"""Refusing to start beside another fleet, or beside a real base that answers to a simulated robot's name."""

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
        odometry, commands = topics.under(name, "odom"), topics.under(name, "cmd_vel")
        rivals = [(odometry, found) for found in node.get_publishers_info_by_topic(odometry)]
        # Anyone may watch the commands, but a node in the robot's own namespace is taken to obey them.
        listeners = node.get_subscriptions_info_by_topic(commands)
        rivals += [(commands, found) for found in listeners if found.node_namespace == topics.under(name)]
        for topic, found in rivals:
            if found.node_name not in (*OUR_NODES, UNNAMED):
                owner = f"{found.node_namespace.rstrip('/')}/{found.node_name}"
                raise RunError(
                    f"{owner} already uses {topic}, so it may be a real base named {name}; {ADVICE}"
                )
        if sum(topic == odometry for topic, _ in rivals) > 1:
            raise RunError(f"two nodes publish {odometry}, so one may be a real base named {name}; {ADVICE}")
