"""Closing must not meet a discovery callback, on which Fast DDS can spin for ever."""

from std_msgs.msg import String

from fleet_support import until
from phasefleet_ros.nodes.bus import Bus
from phasefleet_ros.nodes.fast_dds import end_discovery


def test_no_discovery_callback_runs_once_a_bus_begins_to_close(client):
    with Bus("closing", parameters=False) as closing, Bus("staying", parameters=False) as staying:
        inbox = closing.subscribe("/late", String)
        client.node.create_publisher(String, "/early", 1)
        until(lambda: closing.node.count_publishers("/early"))
        end_discovery(closing.node)
        late = client.node.create_publisher(String, "/late", 1)
        # A message shows that DDS itself has met the publisher. Only the callback would have told ROS.
        until(lambda: late.publish(String()) or inbox.take())
        until(lambda: staying.node.count_publishers("/late"))
        assert closing.node.count_publishers("/late") == 0
