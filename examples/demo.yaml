# Six robots drive in circles. Each hears only the two beside it, and within seconds all face the same way.
duration: 15                      # s
omega0: 0.6                       # the common turn rate, rad/s; at 0 they drive straight and park at a wall
arena: {x: [-1.5, 1.5], y: [-1.2, 1.2]}
defaults: {speed: 0.12}           # m/s
robots:                           # or just a count, such as `robots: 10`, for seeded starts
  alfa: {position: [0.8, 0.0], heading: 2.2}
  bravo: {position: [0.4, 0.6], heading: 0.6}
  charlie: {position: [-0.4, 0.6], heading: -1.2}
  delta: {position: [-0.8, 0.0], heading: -2.1}
  echo: {position: [-0.4, -0.6], heading: -0.3}
  foxtrot: {position: [0.4, -0.6], heading: 1.3}
graph: {kind: ring}               # or complete, path, star, grid, small_world, …, or {file: my.gml}
policy: {kind: laplacian, goal: sync, gain: 1.2}  # goal: balance makes the headings cancel
# network: {delay: 0.3, loss: 0.2}  # uncomment for a poor radio
