# Two robots learn their Galerkin gain while the rest follow the Laplacian law.
# r0 knows its turn rate and the noise, and descends to A = 2.65, phi = -1.01 within a minute.
# r1 is told neither, and estimates them from its own motion: it ends within about 10% of A = 1.58, phi = 1.25.
duration: 2000
omega0: 1
spread: 0.1
noise: 0.3162
graph: {kind: complete, size: 200}
defaults: {type: oscillator}
policy: {kind: laplacian}
robots:
  r0: {omega: 1.08, policy: {kind: galerkin, learn: gradient}}
  r1: {omega: 0.85, policy: {kind: galerkin, learn: estimate}}
