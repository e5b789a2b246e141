"""What the nodes decide. Nothing here imports ROS or reads a clock: the time is always an argument."""
