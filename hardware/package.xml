<?xml version="1.0"?>
<package format="3">
  <name>phasefleet_hardware</name>
  <version>0.1.0</version>
  <description>Serial drivers for the robots that phasefleet drives</description>
  <maintainer email="maintainers@phasefleet.invalid">The phasefleet project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>phasefleet</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
