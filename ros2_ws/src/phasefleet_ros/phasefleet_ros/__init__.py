"""The ROS 2 backends. logic/ decides and imports no ROS; nodes/ carries its messages."""
