# Four makes of robot in one fleet. Rehearse with --backend emulated, then set the ports and use --backend real.
duration: 20
omega0: 0.5                       # all circle at this rate, rad/s
arena: {x: [-1.8, 1.8], y: [-1.8, 1.8]}
defaults: {speed: 0.08}
robots:
  # Position and heading say where each robot stands at the start.
  vacuum: {type: create2, port: /dev/ttyUSB0, position: [-0.7, -0.7], heading: 0.3}
  turtle: {type: kobuki, port: /dev/ttyUSB1, position: [0.7, -0.7], heading: 1.8}
  small: {type: epuck, port: /dev/rfcomm0, position: [0.7, 0.7], heading: -0.9}
  homemade:
    type: arduino
    port: /dev/ttyACM0
    position: [-0.7, 0.7]
    heading: 1.1
    wheels: {track: 0.18, diameter: 0.07, counts_per_turn: 1440}
graph: {kind: complete}
policy: {kind: laplacian, goal: sync, gain: 1}
