# Which graphs bring a fleet into step, and how fast? Run it with `phasefleet sweep`.
# Only the sparse graphs with long cycles ever stick, and better connected graphs are quicker.
robots: 16
duration: 400
defaults: {type: oscillator}
policy: {kind: laplacian, gain: 1}
sweep:
  runs: 500
  vary:
    graph.kind: [ring, tree, torus, small_world, scale_free, regular]
