"""The ROS 2 nodes, a module each, and what they share."""
