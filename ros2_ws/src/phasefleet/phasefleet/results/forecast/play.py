"""Forecasts for restrictive spatial adaptive play."""

import math

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.control.policies.rsap import Settings
from phasefleet.results.forecast.outlook import Forecast, Outlook, rounded_up
from phasefleet.theory.gibbs import PotentialGame, beta_for_escape, can_list, least_loss

RARELY = 0.02  # the accepted chance of leaving the optimum during the last tenth
BETAS_AVERAGED = 8


def listed_game(outlook: Outlook, policy: Settings) -> PotentialGame | None:
    if not can_list(outlook.fleet.size, policy.actions):
        return None
    return PotentialGame(outlook.graph, policy.actions, policy.goal == "balance")


def late_law(outlook: Outlook, policy: Settings, game: PotentialGame) -> Floats:
    """The Gibbs law averaged over the second half of the run, as if β rose slowly."""
    (start, end), clock = policy.betas(outlook.graph), outlook.stage.clock
    if start == end:
        return game.law(end)
    halfway = max(outlook.fleet.ticks / 2 - clock.first, 0) / clock.ticks
    progress = halfway + (1 - halfway) * (np.arange(BETAS_AVERAGED) + 0.5) / BETAS_AVERAGED
    return np.asarray(sum(game.law(start + (end - start) * part) for part in progress) / BETAS_AVERAGED)


def foresee(outlook: Outlook, policy: Settings, found: Forecast) -> None:
    if not outlook.graph.arc_count or outlook.fleet.radio.loss == 1:
        return
    beta = found.theory["beta"] = policy.betas(outlook.graph)[1]
    if game := listed_game(outlook, policy):
        _predict(outlook, policy, game, found)
    elif policy.goal == "balance":
        found.notes.append("The game has too many states to list, so its optimum is unknown.")
        return
    loss = game.least_loss if game else least_loss(outlook.graph, policy.actions, balance=False)
    if not found.goal_ruled_out:
        _advise_beta(outlook, policy, beta, loss, found)


def _predict(outlook: Outlook, policy: Settings, game: PotentialGame, found: Forecast) -> None:
    beta, thresholds = found.theory["beta"], outlook.fleet.settings.thresholds
    found.theory |= {
        "best_potential": float(game.potential.max()) + 0.0,  # never −0
        "time_at_optimum": game.mean(game.optimal, beta),
        "escape_per_step": game.escape(beta),
    }
    if outlook.spans_second_half:
        law = late_law(outlook, policy, game)
        found.predicted["mean_potential"] = float((law * game.potential).sum())
        if outlook.robots.is_player.all():
            found.predicted["mean_order"] = float((law * game.order).sum())
        found.notes.append(
            "The predictions are long-run means of the Gibbs law; a cold game nears it slowly."
        )
    best = float(game.order[game.optimal].min())
    if policy.goal == "balance" and best >= thresholds.balance:
        found.rule_out(
            f"the best states of this game have order {best:.3g}",
            f"use a complete graph or a ring with actions: {max(outlook.fleet.size, 2)}, or the formation policy",
        )


def _advise_beta(outlook: Outlook, policy: Settings, beta: float, loss: float, found: Forecast) -> None:
    fleet, thresholds = outlook.fleet, outlook.fleet.settings.thresholds
    # One stray robot changes the order by about this much, over N.
    step = 2 * math.pi / policy.actions
    stray, allowed = (
        (1 - math.cos(step), 1 - thresholds.sync)
        if policy.goal == "sync"
        else (2 * math.sin(step / 2), thresholds.balance)
    )
    if stray / fleet.size < allowed:
        escape = allowed / stray / 10
    else:
        together = 1 if policy.schedule == "sequential" else float((1 / (1 + outlook.graph.degree)).sum())
        escape = RARELY / max(together * fleet.settings.duration / 10 / policy.slot, 1)
    if 0 < escape < 1 and beta < (needed := beta_for_escape(escape, loss, policy.actions)):
        found.advise(
            f"at β = {beta:.3g} play may leave the optimum too often for the goal to hold",
            f"let beta rise to {rounded_up(needed)}, or follow with a laplacian stage",
        )
