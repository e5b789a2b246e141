"""The base of every section of the fleet file."""

import os
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from phasefleet.errors import suggest

# Large enough for any physical setting, small enough that products of settings stay finite.
LARGEST = 1e12
SMALLEST = 1e-100  # and likewise their quotients


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _divisible_by(value: float) -> float:
    if 0 < value < SMALLEST:
        raise PydanticCustomError("tiny", f"expected at least {SMALLEST:g}")
    return value


Real = Annotated[float, Field(strict=True, ge=-LARGEST, le=LARGEST)]
Positive = Annotated[float, Field(strict=True, gt=0, le=LARGEST), AfterValidator(_divisible_by)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=LARGEST)]
Probability = Annotated[float, Field(strict=True, ge=0, le=1), AfterValidator(_divisible_by)]
Whole = Annotated[int, Field(strict=True), BeforeValidator(_whole)]

Choice = TypeVar("Choice")


def plain(word: object) -> str:
    """A key or choice as the schema spells it: `Small-World` is `small_world`."""
    return str(word).strip().lower().replace("-", "_").replace(" ", "_")


def key_error(key: str, problem: str) -> PydanticCustomError:
    """An error about one key of the section being validated."""
    return PydanticCustomError("key", "{problem}", {"key": key, "problem": problem})


def choose(kind: object, kinds: dict[str, Choice]) -> Choice:
    if plain(kind) not in kinds:
        raise key_error("kind", f"unknown kind '{kind}'; {suggest(plain(kind), kinds)}")
    return kinds[plain(kind)]


def _as_yaml_has_it(value: Any) -> Any:
    """Python callers also give NumPy's numbers and arrays, and paths."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_as_yaml_has_it, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def blank(cls) -> Self:
        """With every default."""
        return cls.model_validate({})

    @model_validator(mode="before")
    @classmethod
    def _spell_plainly(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        spelled: dict[str, object] = {}
        for written, value in data.items():
            key = plain(written)
            if key not in cls.model_fields:
                context = {"key": str(written), "known": " ".join(cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key '{key}'; choose from {known}", context)
            if key in spelled:
                raise key_error(written, "this key is repeated; keep one")
            field = cls.model_fields[key]
            if value is None and field.default_factory:  # a section whose lines are all commented out
                continue
            if isinstance(value, str) and get_origin(field.annotation) is Literal:
                value = plain(value) if plain(value) in get_args(field.annotation) else value
            is_matrix = isinstance(value, np.ndarray) and field.annotation in (Any, Section)
            spelled[key] = value if is_matrix else _as_yaml_has_it(value)
        return spelled
