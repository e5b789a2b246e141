from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from hardware.rig import GEOMETRY, SERIAL_MAKES, Bench, running
from phasefleet_firmware_sim.emulator import Emulator
from phasefleet_hardware.driver import Driver


@pytest.fixture(params=SERIAL_MAKES)
def make(request):
    return request.param


@pytest.fixture
def port(tmp_path):
    return tmp_path / "port"


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def bench(port, stack):
    return lambda make, **options: stack.enter_context(closing(Bench(port, make, **options)))


@pytest.fixture
def emulated(port, stack):
    """Starts an emulator on the wall clock, with a short boot."""

    def start(make, **options):
        robot = Emulator(make, port, GEOMETRY[make], boot_delay=0.02, **options)
        return robot, stack.enter_context(running(robot))

    return start


@pytest.fixture
def live(make, port, emulated, stack):
    """An emulator and its connected driver."""
    robot, inject = emulated(make)
    driver = stack.enter_context(Driver("robot", make, port, GEOMETRY[make]))
    driver.wait_connected(20)
    return SimpleNamespace(robot=robot, inject=inject, driver=driver)
