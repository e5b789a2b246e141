"""What theory expects of a fleet's last stage, with a module for each family of policy."""

from collections.abc import Callable
from typing import Any

from phasefleet.control.policies import formation, galerkin, laplacian, nash, rsap
from phasefleet.control.policy import Policy
from phasefleet.fleet.fleet import Fleet
from phasefleet.results.forecast import circles, consensus, learners, mean_field, play
from phasefleet.results.forecast.outlook import Forecast, Outlook
from phasefleet.theory.game import UnsolvedError

__all__ = ["Forecast", "Outlook", "forecast"]

FORECASTERS: dict[type[Policy], Callable[[Outlook, Any, Forecast], None]] = {
    laplacian.Settings: consensus.foresee,
    galerkin.Settings: mean_field.foresee,
    nash.Settings: mean_field.foresee,
    rsap.Settings: play.foresee,
    formation.Settings: circles.foresee,
}


def forecast(fleet: Fleet) -> Forecast:
    outlook, found = Outlook(fleet), Forecast()
    policy = outlook.stage.policy
    if type(policy) not in FORECASTERS:
        return found
    _check_connection(outlook, found)
    _check_parking(outlook, found)
    found.critical_penalty = mean_field.critical_penalty(outlook)
    try:
        if outlook.is_uniform:
            FORECASTERS[type(policy)](outlook, policy, found)
        else:
            found.notes.append("The robots follow different policies, and theory covers a fleet with one.")
    except UnsolvedError as error:
        found.notes.append(f"Theory stops short here: {error}.")
    learners.foresee(outlook, found)
    return found


def _check_connection(outlook: Outlook, found: Forecast) -> None:
    policy = outlook.stage.policy
    if outlook.fleet.size == 1 and policy.aim == "balance" and not policy.judges_poses:
        found.rule_out("one heading cannot cancel itself", "add robots")
    if outlook.is_split:
        # Groups that each balance alone also balance together.
        say = found.rule_out if policy.aim == "sync" or policy.judges_poses else found.advise
        say(
            f"{outlook.leading_groups:,} groups of robots hear nobody outside themselves, so they cannot agree",
            "add edges that join them",
        )
    if outlook.fleet.settings.network.loss == 1 and outlook.fleet.size > 1:
        found.rule_out("every message is lost", "lower network.loss")


def _check_parking(outlook: Outlook, found: Forecast) -> None:
    fleet = outlook.fleet
    if fleet.settings.omega0 or not fleet.settings.arena or fleet.settings.noise or not fleet.radii.any():
        return
    left, right, bottom, top = fleet.settings.walls
    if fleet.chassis.speed.max() * fleet.settings.duration > min(right - left, top - bottom):
        found.advise(
            "with omega0 at 0 the robots drive straight, and may end parked at a wall",
            "set omega0 so that they circle, such as omega0: 0.5",
        )
