"""The control laws, a module each. control/policy.py says what a module holds."""

from phasefleet.control.policies import galerkin, laplacian, rsap
from phasefleet.control.policy import Policy

KINDS: dict[str, type[Policy]] = {
    "laplacian": laplacian.Settings,
    "galerkin": galerkin.Settings,
    "rsap": rsap.Settings,
}
