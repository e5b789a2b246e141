"""A board that runs ros_arduino_bridge, from hbrobotics or joshnewans."""
