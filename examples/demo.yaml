# Six robots drive in circles. Each hears only the two beside it, and within seconds all face the same way.
duration: 15
omega0: 0.6
arena: {x: [-1.5, 1.5], y: [-1.2, 1.2]}
defaults: {speed: 0.12}
robots:
  alfa: {position: [0.8, 0.0], heading: 2.2}
  bravo: {position: [0.4, 0.6], heading: 0.6}
  charlie: {position: [-0.4, 0.6], heading: -1.2}
  delta: {position: [-0.8, 0.0], heading: -2.1}
  echo: {position: [-0.4, -0.6], heading: -0.3}
  foxtrot: {position: [0.4, -0.6], heading: 1.3}
graph: {kind: ring}
policy: {kind: laplacian, goal: sync, gain: 1.2}
