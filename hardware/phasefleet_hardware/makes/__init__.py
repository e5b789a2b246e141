"""The serial makes, a folder each."""

from phasefleet_hardware.codec import Codec
from phasefleet_hardware.makes.arduino.codec import ArduinoCodec
from phasefleet_hardware.makes.create2.codec import Create2Codec
from phasefleet_hardware.makes.epuck.codec import EpuckCodec
from phasefleet_hardware.makes.kobuki.codec import KobukiCodec

CODECS: dict[str, type[Codec]] = {
    "arduino": ArduinoCodec,
    "create2": Create2Codec,
    "epuck": EpuckCodec,
    "kobuki": KobukiCodec,
}
