"""The firmwares, a file each."""

from phasefleet_firmware_sim.firmware import Firmware
from phasefleet_firmware_sim.makes.arduino import Arduino
from phasefleet_firmware_sim.makes.create2 import Create2
from phasefleet_firmware_sim.makes.epuck import Epuck
from phasefleet_firmware_sim.makes.kobuki import Kobuki

FIRMWARES: dict[str, type[Firmware]] = {
    "arduino": Arduino,
    "create2": Create2,
    "epuck": Epuck,
    "kobuki": Kobuki,
}
