"""A way round a hang in Fast DDS, which a fleet invites because all its nodes leave at once.

Destroying the last node detaches the discovery listener, waiting with no time limit for any callback to end.
Where an older compiler built the library, as in the wheels, that limit overflows, and the wait spins for ever
on the lock that the callback needs: https://github.com/eProsima/Fast-DDS/issues/6513
"""

from contextlib import suppress
from ctypes import CDLL, CFUNCTYPE, c_int64, c_void_p

from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier

PATIENCE = 2  # s

# Public C++ functions, by their linker names.
GET_PARTICIPANT = "_ZN16rmw_fastrtps_cpp22get_domain_participantEP10rmw_node_s"
SET_LISTENER = (
    "_ZN8eprosima7fastdds3dds17DomainParticipant12set_listenerEPNS1_25DomainParticipantListenerE"
    "NSt6chrono8durationIlSt5ratioILl1ELl1EEEE"
)


def end_discovery(node: Node) -> None:
    """Detach the listener of the node's context, with a limit. Call it before destroying the context's nodes."""
    if get_rmw_implementation_identifier() != "rmw_fastrtps_cpp":
        return
    rmw, lookup = CDLL("librmw_fastrtps_cpp.so"), CFUNCTYPE(c_void_p, c_void_p)
    handle = lookup(("rcl_node_get_rmw_handle", CDLL("librcl.so")))(node.handle.pointer)
    with suppress(AttributeError):  # a build that names them otherwise closes as usual
        participant = lookup((GET_PARTICIPANT, rmw))(handle)
        CFUNCTYPE(None, c_void_p, c_void_p, c_int64)((SET_LISTENER, rmw))(participant, None, PATIENCE)
