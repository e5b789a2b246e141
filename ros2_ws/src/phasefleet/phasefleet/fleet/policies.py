"""The `policy` section: choosing the settings class that reads it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from phasefleet.control.policies import KINDS
from phasefleet.control.policy import Policy
from phasefleet.settings import choose, plain


def as_section(data: Any) -> Any:
    """`policy: rsap` is short for `policy: {kind: rsap}`, and likewise for a graph."""
    return {"kind": data} if isinstance(data, str) else data


def entry(data: dict[str, Any], key: str, default: Any = None) -> Any:
    """A section's value for `key`, however the key is spelled."""
    return next((value for written, value in data.items() if plain(written) == key), default)


def policy_class(data: dict[str, Any]) -> type[Policy]:
    return choose(entry(data, "kind", "laplacian"), KINDS)


def read_policy(data: Any, info: ValidationInfo) -> Any:
    """`info.context["folder"]` is the fleet file's folder."""
    data = as_section(data)
    return policy_class(data).model_validate(data, context=info.context) if isinstance(data, dict) else data


AnyPolicy = Annotated[SerializeAsAny[Policy], BeforeValidator(read_policy)]
