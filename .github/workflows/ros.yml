name: ROS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  launch:
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install what make needs
        run: apt-get update && apt-get install -y --no-install-recommends make python3-venv
      - name: Build with colcon
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make colcon
      - name: Run the launch tests
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          # shellcheck source=/dev/null
          source ros2_ws/install/setup.bash
          .venv/bin/python -c "import launch_testing, ros2cli"  # so that nothing is skipped
          .venv/bin/pytest tests/launch
