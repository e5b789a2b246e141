# Five hundred noisy oscillators with unequal turn rates use the Galerkin law of the mean-field game.
# Expect mean order 0.79 and mean cost 0.17. The outcome is `unsettled`, since noise keeps the order below 0.99.
# `--set policy.damped=true` lowers the cost to 0.13; `--set policy.penalty=40` leaves the fleet incoherent.
robots: 500
duration: 600
omega0: 1
noise: 0.3162
spread: 0.1
defaults: {type: oscillator}
policy:
  kind: galerkin
  penalty: 9
