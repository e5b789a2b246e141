import cmath
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasefleet import load
from phasefleet.control.holds import Hold
from phasefleet_ros.logic.cdr import Pose
from phasefleet_ros.logic.locator import Locator

START = Pose(1 + 2j, math.pi / 2)


def locator(start=START, **settings):
    fleet = load({"robots": {"a": {"type": "ros", **settings}}})
    return Locator(fleet.roster[0], fleet.lifetimes, start, simulated=False)


def drive(made, first, steps, stride=0.01):
    for step in range(steps + 1):
        made.hear_odometry(
            Pose(first.position + cmath.rect(stride * step, first.heading), first.heading), step * 0.05
        )
    return made


@given(st.complex_numbers(max_magnitude=100), st.floats(-3.14, 3.14))
def test_the_configured_start_holds_wherever_odometry_begins(position, heading):
    pose = drive(locator(), Pose(position + 200, heading), 50).pose(0)
    assert pose.position == pytest.approx(1 + 2.5j)
    assert pose.heading == pytest.approx(math.pi / 2)


def test_the_margin_grows_with_distance_until_an_outside_pose_comes():
    made = drive(locator(drift=0.1, pose={"topic": "mocap"}), Pose(0j, 0), 200)
    assert made.margin == pytest.approx(0.2)
    assert made.hear_outside(Pose(5j, 1), 10)
    assert (made.margin, made.pose(0)) == (0, pytest.approx(Pose(5j, 1)))


@pytest.mark.parametrize("after", [Pose(0j, 0), Pose(3 + 0j, 0), Pose(0.05 + 0j, 2)])
def test_reset_odometry_holds_a_robot_for_good_even_across_a_restart(after):
    made = drive(locator(), Pose(0j, 0), 5)
    made.hear_odometry(after, 0.3)
    restarted = locator()
    restarted.restore(made.kept(-1))
    restarted.hear_odometry(after, 9)
    assert (made.hold(0.3), restarted.hold(9)) == (Hold.LOST_FRAME, Hold.LOST_FRAME)


def test_an_outside_pose_lasts_for_its_timeout_and_a_lost_bodys_zeros_do_not_renew_it():
    made = drive(locator(None, pose={"topic": "mocap", "timeout": 1}), Pose(0j, 0), 0)
    assert made.hold(0) == Hold.STALE_POSE
    made.hear_outside(START, 0)
    made.hear_odometry(Pose(0j, 0), 0.9)
    assert not made.hear_outside(Pose(0j, 0), 0.9)
    assert (made.hold(0.999), made.hold(1)) == (Hold.FREE, Hold.STALE_POSE)


def test_an_imu_that_boots_at_zero_corrects_the_heading_from_the_configured_one():
    made = drive(locator(pose={"topic": "imu", "type": "imu"}), Pose(0j, 0), 0)
    made.hear_imu(0.0, 0)
    made.hear_odometry(Pose(0j, 0.4), 0.1)
    made.hear_imu(0.3, 0.1)
    assert made.pose(0) == pytest.approx(Pose(START.position, START.heading + 0.3))
