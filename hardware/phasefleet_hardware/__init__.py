"""Serial drivers for real robots. Nothing here imports ROS."""
