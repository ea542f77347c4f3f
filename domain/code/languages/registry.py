"""Picks the language of a file, and parses it."""

from functools import lru_cache

from gatedeck.domain.code.languages.go import GoFile
from gatedeck.domain.code.languages.java import JavaFile
from gatedeck.domain.code.languages.javascript import JavaScriptFile, TsxFile, TypeScriptFile
from gatedeck.domain.code.languages.other import OtherFile
from gatedeck.domain.code.languages.python import PythonFile
from gatedeck.domain.code.languages.rust import RustFile
from gatedeck.domain.code.source_file import SourceFile

LANGUAGES: list[type[SourceFile]] = [PythonFile, JavaScriptFile, TypeScriptFile, TsxFile, GoFile, RustFile, JavaFile]

# Beyond these sizes a file is taken for generated or minified, and is not parsed.
_MOST_CHARACTERS = 1_000_000
_LONGEST_MEAN_LINE = 1_000


@lru_cache(maxsize=256)
def parse(path: str, text: str | None) -> SourceFile:
    """Parses a file, as if it had no BOM and Unix line ends. A missing file is an empty one."""
    text = (text or "").removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()
    if len(text) > _MOST_CHARACTERS or len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 5):
        return SourceFile(path, text)
    for language in LANGUAGES:
        if path.endswith(language.extensions):
            return language(path, text)
    return OtherFile(path, text)
