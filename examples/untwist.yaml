# A ring of twelve often locks into a twist under the Laplacian law. A stage of RSAP first shakes twists out.
# `phasefleet sweep` finds over 99% `reached`; with `--set policy=laplacian` about 37% end `stuck`.
robots: 12
graph: {kind: ring}
defaults: {type: oscillator}
duration: 200
sweep: {runs: 500}
policy:
  - {kind: rsap, duration: 120, actions: 3, slot: 0.1, beta: [12, 48]}
  - {kind: laplacian, gain: 2}
