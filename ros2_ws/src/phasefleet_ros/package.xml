<?xml version="1.0"?>
<package format="3">
  <name>phasefleet_ros</name>
  <version>0.1.0</version>
  <description>The nodes and launch file of phasefleet</description>
  <maintainer email="maintainers@phasefleet.invalid">The phasefleet project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>phasefleet</exec_depend>
  <exec_depend>phasefleet_firmware_sim</exec_depend>
  <exec_depend>phasefleet_hardware</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
