# Five circling robots on a ring play a potential game over five headings, until those cancel out.
# `escape` sets β from the chance that one revision leaves the optimum. Expect `reached`, with potential 1.81.
robots: 5
duration: 300
omega0: 0.5
graph: {kind: ring}
policy: {kind: rsap, goal: balance, actions: 5, escape: 0.00001, slot: 0.1}
