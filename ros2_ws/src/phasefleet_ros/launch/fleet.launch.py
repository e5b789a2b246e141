"""ros2 launch phasefleet_ros fleet.launch.py fleet:=FILE backend:=ros"""

from phasefleet_ros.launching import generate_launch_description

__all__ = ["generate_launch_description"]
