"""What each backend asks of a fleet."""

from phasefleet import limits
from phasefleet.errors import InputError, SettingError, suggest
from phasefleet.fleet.checks import check_policies
from phasefleet.fleet.fleet import Fleet
from phasefleet.fleet.robot import Robot
from phasefleet.plant.makes import SERIAL_TYPES

BACKENDS = ("ros", "emulated", "real")


def is_simulated(robot: Robot, backend: str) -> bool:
    """Whether the simulator node is this robot's body. On `emulated` it stands in for makes with no emulator."""
    return backend == "ros" or (backend == "emulated" and not robot.make.serial)


def hosted(fleet: Fleet, backend: str, host: str | None) -> list[int]:
    """The robots of one computer. None is the supervisor's, which has every robot that names no host."""
    hosts = [fleet.roster[robot].host if backend == "real" else None for robot in range(fleet.size)]
    if host is not None and backend != "real":
        raise InputError("a host needs the real backend, since simulations stay on one computer")
    if host is not None and host not in hosts:
        known = sorted(set(filter(None, hosts)))
        raise InputError(
            f"no robot has `host: {host}`; {suggest(host, known) if known else 'give robots a host'}"
        )
    return [robot for robot, own in enumerate(hosts) if own == host]


def check_backend(fleet: Fleet, backend: str, lockstep: bool = False) -> None:
    if backend not in BACKENDS:
        raise InputError(f"nodes cannot run on the backend '{backend}'; {suggest(backend, BACKENDS)}")
    if lockstep and backend != "ros":
        raise InputError(f"lockstep needs the ros backend, since {backend} robots move in real time")
    with fleet.document.locating():
        if fleet.size > limits.ROS_ROBOTS:
            raise SettingError(
                ("robots",),
                f"{fleet.size:,} robots is past the limit of {limits.ROS_ROBOTS} on ROS; use --backend batch",
            )
        check_policies(fleet, fleet.graph, real_time=not lockstep)
        if backend == "real":
            _check_real(fleet)


def _check_real(fleet: Fleet) -> None:
    if "arena" not in fleet.settings.model_fields_set:
        raise SettingError(
            ("arena",),
            "real robots need walls; give `arena: {x: [min, max], y: [min, max]}`, or `arena: none`",
        )
    owners: dict[tuple[str | None, str], str] = {}
    for index, name in enumerate(fleet.roster.names):
        robot = fleet.roster[index]
        key, problem = _problem(robot, name)
        outlet = {"port": robot.port} if robot.make.serial else {"cmd_vel_topic": robot.cmd_vel_topic}
        for setting, place in outlet.items():
            if not problem and place and (setting == "port" or place.startswith("/")):
                owner = owners.setdefault((robot.host if setting == "port" else None, place), name)
                if owner != name:
                    key, problem = setting, f"{owner} uses {place} too; give each robot its own"
        if problem:
            raise SettingError(fleet.roster.key(index, key), problem)


def check_reachable(fleet: Fleet, backend: str, robots: list[int]) -> None:
    """All that `doctor` and `calibrate` need: a real make, and its port."""
    with fleet.document.locating():
        for index in robots:
            key, problem = _problem(fleet.roster[index], fleet.roster.names[index])
            if key == "type" or (key == "port" and backend == "real"):
                raise SettingError(fleet.roster.key(index, key), problem)


def _problem(robot: Robot, name: str) -> tuple[str, str]:
    if robot.type not in (*SERIAL_TYPES, "ros"):
        return (
            "type",
            f"{name} is a {robot.type}, which is only simulated; choose from {', '.join(SERIAL_TYPES)}, ros",
        )
    if robot.make.serial and not robot.port:
        return "port", f"{name} needs its serial device, such as `port: /dev/ttyUSB0`"
    if robot.heading is None and not robot.pose:
        return (
            "heading",
            f"{name}'s heading would be a guess; give its starting heading and position, or a `pose` source",
        )
    if robot.position is None and robot.make.radius and not (robot.pose and robot.pose.type != "imu"):
        return (
            "position",
            f"{name}'s position would be a guess; give where it starts, or a `pose` source that knows",
        )
    return "", ""
