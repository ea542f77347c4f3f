"""Checks a file against a schema, leniently: an unknown key is a warning, and a mistyped one is an error."""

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
    number = read_number(value)
    if number is None:
        raise ValueError("must be a number")
    return number


def _text_as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Text = Annotated[str, AfterValidator(_not_blank)]
Texts = Annotated[list[Text], BeforeValidator(_text_as_list, list[str] | str)]
Number = Annotated[float, BeforeValidator(_as_number, float | bool)]
AnyCase = BeforeValidator(_lower_case)

_MIN_SIMILARITY = 0.76
_MIN_ABBREVIATION_LENGTH = 5
_GATE_KEYS = {"run", "file", "judge", "ask", "measure", "min", "max", "uses", "gates", "allowed_paths"}
_EXPECTED = {
    "string_type": "must be text; put it in quotes if it holds `: ` or starts with a bracket",
    "list_type": "must be a list, with `- ` before each item",
    "dict_type": "must be a map of `name: value` lines",
    "model_type": "must be a map of `key: value` lines",
    "missing": "is missing",
}


def near_miss(key: str, known: Collection[str]) -> str | None:
    """Finds the known name that `key` may misspell: a similar name, a longer one, or one with the same letters."""
    plain = key.strip().lower().replace("-", "_").replace(" ", "_")
    if close := get_close_matches(plain, known, n=1, cutoff=_MIN_SIMILARITY):
        return close[0]
    if len(plain) >= _MIN_ABBREVIATION_LENGTH:
        for name in known:
            if name.startswith(plain):
                return name
    for name in known:
        if sorted(name) == sorted(plain):
            return name
    return None


def _contains_gate(value: Any) -> bool:
    if isinstance(value, dict):
        return not _GATE_KEYS.isdisjoint(value) or any(map(_contains_gate, value.values()))
    return isinstance(value, list) and any(map(_contains_gate, value))


def _known_version(value: Any) -> Any:
    if str(value) != "1":
        raise ValueError(f"is {value}, and this gatedeck reads version 1; upgrade gatedeck")
    return value


FormatVersion = Annotated[str, BeforeValidator(_known_version, int | str)]


class Schema(BaseModel):
    """Describes a map in a file. A key without a value counts as absent, unless that could weaken something."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    # `other_words` are synonyms that people write for a key, and `misplaced` keys belong elsewhere. Both are errors.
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
        elif _contains_gate(data[key]) or data.get("gates", "") is None:
            remedy = "check its indentation; if it is not one, start its name with `x-`"
            document.error(line, f"'{key}' looks like a gate or a fence, and has no effect here", remedy)
        else:
            document.warn(line, f"unknown key '{key}' is ignored", "remove it, or start it with `x-`")

    def line(self, key: str = "", index: object = None) -> int | None:
        """Gives the line of this map, of one of its keys, or of an item under that key."""
        return _line_of(self.source, (key, index))


def _line_of(value: Any, location: tuple[Any, ...]) -> int | None:
    line: int | None = getattr(value, "line", None)
    for step in location:
        if step not in getattr(value, "lines", ()):
            break
        line = value.lines[step]
        value = value[step]
    return line


def _dotted_path(location: tuple[str | int, ...]) -> str:
    """Writes a location for a message, in which list items count from 1."""
    steps = []
    for step in location:
        if isinstance(step, int):
            steps.append(str(step + 1))
        elif step:
            steps.append(step)
    return ".".join(steps)


S = TypeVar("S", bound=Schema)


class Document:
    """Reads and checks one file, and adds its problems to a shared list."""

    def __init__(self, file: str, problems: list[Problem]) -> None:
        self.file = file
        self.problems = problems

    def error(self, line: int | None, message: str, remedy: str = "") -> None:
        self.problems.append(Problem("error", self.file, line, message, remedy))

    def warn(self, line: int | None, message: str, remedy: str = "") -> None:
        self.problems.append(Problem("warning", self.file, line, message, remedy))

    def read(self, reader: Reader) -> Map | None:
        """Gives the file's top-level map. If there is none, it reports why and gives None."""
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
            remedy = "see docs/formats.md"
            if content is None:
                self.error(None, "the file is missing", remedy)
            elif data is None:
                self.error(None, "the file is empty", remedy)
            else:
                self.error(1, "the file is not a map of keys", remedy)
        return None

    def load(self, reader: Reader, schema: type[S]) -> S | None:
        data = self.read(reader)
        if data is None:
            return None
        return self.check(data, schema)

    def check(self, data: Any, schema: type[S], name: str = "", line: int | None = None) -> S | None:
        """Validates data, and reports its errors. `name` and `line` locate data that is not the whole file."""
        try:
            return schema.model_validate(data, context=self)
        except ValidationError as failure:
            for error in failure.errors(include_url=False):
                where = _dotted_path((name, *error["loc"]))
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
