"""fleet.launch.py under launch_testing."""

import json
import tempfile
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip(
    "launch_testing", reason="launch_testing comes only with an installed ROS 2"
)

from geometry_msgs.msg import PoseStamped  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402
from launch_testing.asserts import assertExitCodes  # noqa: E402

from fleet_support import TRIO, Client, order, until, yaw  # noqa: E402
from launch import LaunchDescription  # noqa: E402

LAUNCH_FILE = Path(__file__).parents[2] / "ros2_ws/src/phasefleet_ros/launch/fleet.launch.py"


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    fleet, out = Path(folder.name, "fleet.yaml"), Path(folder.name, "out")
    fleet.write_text(json.dumps(TRIO | {"namespace": "launched"}))
    arguments = {"fleet": str(fleet), "out": str(out), "set": "policy.gain=3; seed=4"}
    include = IncludeLaunchDescription(str(LAUNCH_FILE), launch_arguments=arguments.items())
    return LaunchDescription([include, ReadyToTest()]), {"out": out, "folder": folder}


class TestRunning(unittest.TestCase):
    def test_the_robots_fall_into_step(self):
        client = Client()
        self.addCleanup(client.close)
        poses = [client.listen(f"/launched/{name}/pose", PoseStamped) for name in TRIO["robots"]]
        assert until(
            lambda: all(poses) and order([yaw(heard[-1][1].pose.orientation) for heard in poses]) > 0.999
        )


@launch_testing.post_shutdown_test()
class TestAfterShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assert len(proc_info.processes()) == 6
        assertExitCodes(proc_info)

    def test_the_results_are_kept(self, out):
        summary = json.loads((out / "summary.json").read_text())
        assert (summary["outcome"], summary["seed"]) == ("stopped", 4)
        assert summary["order"] > 0.99
        assert (out / "run.png").exists()
