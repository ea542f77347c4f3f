"""Reads a project's Python and TypeScript modules, with their imports and exports, from the source."""

import ast
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.diff import read_blobs

TEST_FILE = r"(?i)(^|/)(tests?|specs?|__tests__)/|(^|/)(test_[^/]*|conftest\.py)$|[._-](test|spec)s?\.\w+$"
# The start of git's modes for a regular file, 100644 and 100755.
REGULAR_FILE_MODE = "100"
_SCRIPT_ENDINGS = (".ts", ".tsx", ".mts", ".cts")
_SCRIPT_COMMENT = r"""(?s)("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n]*|/\*.*?\*/|`(?:\\.|[^`\\])*`"""
_SCRIPT_IMPORT = r"""\b(?:from|import|require)\s*+\(?\s*+["'](\.[^"'\n]*)["']"""
_SCRIPT_EXPORT = (
    r"(?m)^export\s+(?:default\s+|declare\s+|abstract\s+|async\s+)*"
    r"(?:function\*?|class|const|let|interface|type|enum)\s+(\w+)"
)


class Module(NamedTuple):
    summary: str
    imports: list[str]
    exports: list[str]


def _python_candidates(path: str, node: ast.Import | ast.ImportFrom, roots: Collection[str]) -> Iterator[list[str]]:
    """Gives, for each imported name, the files that it could be, likeliest first."""
    bases = roots
    if isinstance(node, ast.ImportFrom) and node.level:
        parents = [".."] * (node.level - 1)
        bases = [posixpath.normpath(posixpath.join(posixpath.dirname(path), *parents))]
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names = [f"{module}.{alias.name}", module]
        else:
            names = [alias.name]
        stems = [posixpath.normpath(posixpath.join(base, *name.split("."))) for name in names for base in bases]
        yield [posixpath.normpath(stem + ending) for stem in stems for ending in (".py", "/__init__.py")]


def _python_module(path: str, source: bytes, files: Collection[str]) -> Module:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Module("", [], [])
    top = posixpath.dirname(path)
    while top and f"{top}/__init__.py" in files:
        top = posixpath.dirname(top)
    imports = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for candidates in _python_candidates(path, node, (top, "", "src")):
                imports.add(next((file for file in candidates if file in files), path))
    imports.discard(path)
    defined = (
        node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    )
    return Module(
        (ast.get_docstring(tree) or "").partition("\n")[0],
        sorted(imports),
        [name for name in defined if name[0] != "_"],
    )


def _script_module(path: str, source: bytes, files: Collection[str]) -> Module:
    code = re.sub(_SCRIPT_COMMENT, lambda found: found[1] or "", source.decode("utf-8-sig", "replace"))
    imports = set()
    for target in re.findall(_SCRIPT_IMPORT, code):
        stem = re.sub(r"\.[mc]?[jt]sx?$", "", posixpath.normpath(posixpath.join(posixpath.dirname(path), target)))
        choices = (
            f"{stem}{index}{ending}".removeprefix("./") for index in ("", "/index") for ending in _SCRIPT_ENDINGS
        )
        imports.add(next((file for file in choices if file in files), path))
    return Module("", sorted(imports - {path}), re.findall(_SCRIPT_EXPORT, code))


def is_source(path: str) -> bool:
    return path.endswith((".py", *_SCRIPT_ENDINGS)) and not path.endswith(".d.ts") and not re.search(TEST_FILE, path)


def _derive(files: Collection[str], read: Callable[[str], bytes]) -> dict[str, Module]:
    found = {}
    for path in sorted(files):
        with suppress(OSError):
            if path.endswith(".py"):
                found[path] = _python_module(path, read(path), files)
            else:
                found[path] = _script_module(path, read(path), files)
    return found


def modules_now(checkout: Checkout) -> dict[str, Module]:
    files = {
        path
        for path, entry in checkout.tree.files(checkout.scope()).items()
        if entry.startswith(REGULAR_FILE_MODE) and is_source(path)
    }
    return _derive(files, checkout.storage.read)


def modules_at(checkout: Checkout, commit: str) -> dict[str, Module]:
    entries = checkout.tree.between("", commit) or {}
    sources = {path: new for path, (_, new) in entries.items() if new.startswith(REGULAR_FILE_MODE) and is_source(path)}
    contents = read_blobs(checkout, sources)
    if len(contents) < len(sources):
        raise GatedeckError(f"this clone lacks files of {commit[:12]}; fetch them first")
    return _derive(contents, contents.__getitem__)


def compare(before: Mapping[str, Module], after: Mapping[str, Module]) -> Iterator[str]:
    for path in sorted({*before, *after}):
        if path not in before:
            yield f"+ {path}"
            continue
        if path not in after:
            yield f"- {path}"
            continue
        for verb, old, new in (
            ("imports", before[path].imports, after[path].imports),
            ("exports", before[path].exports, after[path].exports),
        ):
            yield from (f"+ {path} {verb} {name}" for name in new if name not in old)
            yield from (f"- {path} {verb} {name}" for name in old if name not in new)


def draft_registry(modules: Mapping[str, Module]) -> str:
    from gatedeck.domain.sources.common.yaml_edit import block

    ids = {path: posixpath.splitext(path)[0].removeprefix("src/").removesuffix("/__init__") for path in modules}
    if len(set(ids.values())) != len(ids):
        ids = {path: path for path in modules}
    entries = [
        {
            "id": ids[path],
            "path": path,
            "responsibility": module.summary,
            "depends_on": [ids[other] for other in module.imports if other in ids],
        }
        for path, module in modules.items()
    ]
    return block({"modules": entries})
