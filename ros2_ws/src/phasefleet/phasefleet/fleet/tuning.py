"""Changing the gain during a run."""

import dataclasses
import math

from phasefleet.errors import InputError
from phasefleet.fleet.checks import check_policies
from phasefleet.fleet.fleet import Fleet
from phasefleet.settings import LARGEST


def present_gain(fleet: Fleet) -> float:
    """0 if no stage sets one."""
    return next((gain for policy in fleet.settings.policy if (gain := getattr(policy, "gain", None))), 0.0)


def tuned(fleet: Fleet, gain: float) -> Fleet:
    """The fleet with this gain in every stage that has one. Robots' own policies keep theirs."""
    policies = fleet.settings.policy
    if not any(hasattr(policy, "gain") for policy in policies):
        raise InputError(f"the {policies[-1].kind} policy has no gain")
    if not (math.isfinite(gain) and 0 < gain <= LARGEST):
        raise InputError(f"the gain must be a number above 0, not {gain}")
    policies = [
        policy.model_copy(update={"gain": gain}) if hasattr(policy, "gain") else policy for policy in policies
    ]
    fleet = dataclasses.replace(fleet, settings=fleet.settings.model_copy(update={"policy": policies}))
    check_policies(fleet, fleet.graph, real_time=True)
    return fleet
