"""The control laws, a module each. control/policy.py says what a module holds."""

from phasefleet.control.policies import formation, galerkin, laplacian, nash, rsap
from phasefleet.control.policy import Policy

KINDS: dict[str, type[Policy]] = {
    "laplacian": laplacian.Settings,
    "galerkin": galerkin.Settings,
    "nash": nash.Settings,
    "rsap": rsap.Settings,
    "formation": formation.Settings,
}
