"""The base of every section of the fleet file."""

from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from phasefleet.errors import suggest

# Large enough for any physical setting, small enough that products of settings stay finite.
LARGEST = 1e12


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


Real = Annotated[float, Field(strict=True, ge=-LARGEST, le=LARGEST)]
Positive = Annotated[float, Field(strict=True, gt=0, le=LARGEST)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=LARGEST)]
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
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


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _spell_plainly(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        spelled: dict[str, object] = {}
        for written, value in data.items():
            key = plain(written)
            if key not in cls.model_fields:
                raise key_error(written, f"unknown key; {suggest(key, cls.model_fields)}")
            if key in spelled:
                raise key_error(written, "this key is repeated; keep one")
            annotation = cls.model_fields[key].annotation
            if get_origin(annotation) is Literal and isinstance(get_args(annotation)[0], str):
                value = plain(value)
            spelled[key] = value
        return spelled
