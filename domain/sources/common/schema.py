"""A file checked against a schema, leniently: an unknown key is a warning, a mistyped one an error."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, TypeVar

from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.model.metrics import read_number
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.yaml_read import Map, YamlError, read_yaml
from gatedeck.domain.text import one_line
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _as_number(value: Any) -> float:
    if (number := read_number(value)) is None:
        raise ValueError("must be a number")
    return number


Text = Annotated[str, AfterValidator(_not_blank)]
Texts = Annotated[
    list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value, list[str] | str)
]
Number = Annotated[float, BeforeValidator(_as_number, float | bool)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)

_TELLING_KEYS = {"run", "file", "judge", "ask", "measure", "min", "max", "uses", "gates", "allowed_paths"}
_EXPECTED = {
    "string_type": "must be text; put it in quotes if it holds `: ` or starts with a bracket",
    "list_type": "must be a list, with `- ` before each item",
    "dict_type": "must be a map of `name: value` lines",
    "model_type": "must be a map of `key: value` lines",
    "missing": "is missing",
}


def near_miss(key: str, known: Collection[str]) -> str | None:
    plain = key.strip().lower().replace("-", "_").replace(" ", "_")
    close = get_close_matches(plain, known, 1, 0.76)
    shortened = (name for name in known if len(plain) > 4 and name.startswith(plain))
    swapped = (name for name in known if sorted(name) == sorted(plain))
    return close[0] if close else next(shortened, None) or next(swapped, None)


def _holds_a_gate(value: Any) -> bool:
    if isinstance(value, dict):
        return not _TELLING_KEYS.isdisjoint(value) or any(map(_holds_a_gate, value.values()))
    return isinstance(value, list) and any(map(_holds_a_gate, value))


def _known_version(value: Any) -> Any:
    if str(value) != "1":
        raise ValueError(f"is {value}, and this gatedeck reads version 1; upgrade gatedeck")
    return value


FormatVersion = Annotated[str, BeforeValidator(_known_version, int | str)]


class Schema(BaseModel):
    """A map in a file. A key without a value counts as absent, unless that could weaken something."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    # Words that people use for a key. They, and keys that belong elsewhere, must not be passed over.
    other_words: ClassVar[dict[str, str]] = {}
    misplaced: ClassVar[Collection[str]] = ()
    keeps_empty: ClassVar[Collection[str]] = ()
    is_closed: ClassVar[bool] = False

    source: SkipJsonSchema[Any] = None

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, Map):
            return data
        known = {field.alias or name for name, field in cls.model_fields.items()} - {"source"}
        for key in data:
            if key not in known and info.context:
                cls._report_unknown(key, known, info.context, data)
        kept = {key: value for key, value in data.items() if value is not None or key in cls.keeps_empty}
        return kept | {"source": data}

    @classmethod
    def _report_unknown(cls, key: str, known: set[str], document: "Document", data: Map) -> None:
        line = data.lines[key]
        if key.startswith("x-"):
            return
        if key in cls.misplaced:
            document.error(line, f"'{key}' has no effect here", "check its indentation, or remove it")
        elif meant := cls.other_words.get(key.lower()) or near_miss(key, sorted(known)):
            document.error(line, f"unknown key '{key}'", f"did you mean '{meant}'?")
        elif cls.is_closed:
            document.error(line, f"unknown key '{key}'", f"it takes {', '.join(sorted(known)) or 'no key'}")
        elif _holds_a_gate(data[key]) or data.get("gates", "") is None:
            remedy = "check its indentation; if it is not one, start its name with `x-`"
            document.error(line, f"'{key}' looks like a gate or a fence, and has no effect here", remedy)
        else:
            document.warn(line, f"unknown key '{key}' is ignored", "remove it, or start it with `x-`")

    def line(self, key: str = "", index: object = None) -> int | None:
        """Where this map, one of its keys, or an item under that key, stands."""
        return _line_of(self.source, (key, index))


def _line_of(value: Any, location: tuple[Any, ...]) -> int | None:
    line: int | None = getattr(value, "line", None)
    for step in location:
        if step not in getattr(value, "lines", ()):
            break
        line, value = value.lines[step], value[step]
    return line


S = TypeVar("S", bound=Schema)


class Document:
    """One file, and the list to which its problems go."""

    def __init__(self, file: str, problems: list[Problem]) -> None:
        self.file, self.problems = file, problems

    def error(self, line: int | None, message: str, remedy: str = "") -> None:
        self.problems.append(Problem("error", self.file, line, message, remedy))

    def warn(self, line: int | None, message: str, remedy: str = "") -> None:
        self.problems.append(Problem("warning", self.file, line, message, remedy))

    def read(self, reader: Reader) -> Map | None:
        """The file's top-level map, or None after reporting why there is none."""
        try:
            content = reader.content(self.file)
            data = None if content is None else read_yaml(content)
        except UnreadableFileError as error:
            self.error(None, f"cannot be read: {error}")
        except YamlError as error:
            self.error(error.line, error.cause, error.remedy)
        else:
            if isinstance(data, Map):
                return data
            cause = "is missing" if content is None else "is empty" if data is None else "is not a map of keys"
            self.error(None if data is None else 1, f"the file {cause}", "see docs/formats.md")
        return None

    def load(self, reader: Reader, schema: type[S]) -> S | None:
        data = self.read(reader)
        return None if data is None else self.check(data, schema)

    def check(self, data: Any, schema: type[S], name: str = "", line: int | None = None) -> S | None:
        """`name` and `line` tell where the data stands, if it is not the whole file."""
        try:
            return schema.model_validate(data, context=self)
        except ValidationError as failure:
            for error in failure.errors(include_url=False):
                where = ".".join(
                    str(step + 1 if isinstance(step, int) else step) for step in (name, *error["loc"]) if step != ""
                )
                cause = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
                if error["input"] is None:
                    cause = "has no value; a pattern that starts with `#` needs quotes"
                else:
                    cause = _EXPECTED.get(error["type"], cause)
                self.error(_line_of(data, error["loc"]) or line, f"{one_line(where)} {cause}".strip())
        return None


class Bounds(Schema):
    min: Number | None = None
    max: Number | None = None
    target: Number | None = None

    def limits(self) -> dict[str, float]:
        return self.model_dump(include={"min", "max", "target"}, exclude_none=True)

    def check_limits(self) -> None:
        if not self.limits():
            raise ValueError("needs `min`, `max` or `target`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("has `min` above `max`")
