"""For colcon, which needs this file. The settings are in setup.cfg."""

from setuptools import setup

setup()
