# The population of galerkin.yaml under the game's optimal control: mean order 0.83 and mean cost 0.12.
# `phasefleet report` on the run draws the measured density and control over the solution of the two PDEs.
policy:
  kind: nash
  penalty: 9
robots: 500
defaults: {type: oscillator}
duration: 600
spread: 0.1
noise: 0.3162
omega0: 1
