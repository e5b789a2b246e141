<?xml version="1.0"?>
<package format="3">
  <name>phasefleet</name>
  <version>0.1.0</version>
  <description>Control laws, fleet files, theory and the compiled simulator for heading coordination</description>
  <maintainer email="maintainers@phasefleet.invalid">The phasefleet project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-networkx</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>python3-pydot</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
