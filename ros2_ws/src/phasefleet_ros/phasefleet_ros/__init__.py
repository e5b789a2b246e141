"""The ROS 2 nodes, and the plan that turns a fleet into processes."""
