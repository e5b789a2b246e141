# A law of your own, from own_policy.py. `phasefleet run` ends `reached`, on any backend.
# `phasefleet sweep` shows how the cap on the turn rate slows it.
robots: 6
duration: 30
omega0: 0.5
graph: {kind: star}
policy: {file: own_policy.py, gain: 1.5}
sweep:
  runs: 200
  vary:
    policy.limit: [0.1, 0.2, 0.5, 1]
