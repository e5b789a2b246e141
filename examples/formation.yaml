# Five robots, each hearing only the next in line over a lossy radio, spread evenly on one circle of radius 0.4 m.
# Expect `reached` after about a minute, with no contact.
robots: 5
duration: 150
omega0: 0.4
arena: {x: [-1.5, 1.5], y: [-1.5, 1.5]}
defaults: {speed: 0.16}
graph: {kind: path}
network: {loss: 0.2}
policy: {kind: formation}
