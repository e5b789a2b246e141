<?xml version="1.0"?>
<package format="3">
  <name>phasefleet_firmware_sim</name>
  <version>0.1.0</version>
  <description>Emulators of those robots' firmware, on pseudo-terminals</description>
  <maintainer email="maintainers@phasefleet.invalid">The phasefleet project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>phasefleet</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
