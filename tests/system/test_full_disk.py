import subprocess

import pytest

from fleet_support import TRIO, Motion

pytestmark = pytest.mark.system


def test_a_full_disk_loses_the_recording_and_not_the_robots(start, client, tmp_path):
    disk = tmp_path / "run0" / "out"
    disk.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100k", "tmpfs", disk], check=True)
    try:
        motion, run = Motion.of_odometry(client, "/ada/odom"), start(TRIO, "--backend", "ros")
        run.wait_for("No space left on device")
        motion.wait_until(True, samples=40)
        run.process.terminate()
        run.finish(1)
        motion_ended = not run.processes()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
    assert motion_ended
