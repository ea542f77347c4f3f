"""A project's Python and TypeScript modules with their imports, as the source itself has them."""

import ast
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.git.checkout import Checkout

TEST_FILE = r"(?i)(^|/)(tests?|specs?|__tests__)/|(^|/)(test_[^/]*|conftest\.py)$|[._-](test|spec)s?\.\w+$"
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
    """For each imported name, the files that it could be, likeliest first."""
    level = node.level if isinstance(node, ast.ImportFrom) else 0
    bases = [posixpath.normpath(posixpath.join(posixpath.dirname(path), *[".."] * (level - 1)))] if level else roots
    for alias in node.names:
        module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
        names = [f"{module}.{alias.name}", module] if isinstance(node, ast.ImportFrom) else [module]
        stems = [posixpath.normpath(posixpath.join(base, *name.split("."))) for name in names for base in bases]
        yield [posixpath.normpath(stem + ending) for stem in stems for ending in (".py", "/__init__.py")]


def _python(path: str, source: bytes, files: Collection[str]) -> Module:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Module("", [], [])
    top = posixpath.dirname(path)
    while top and f"{top}/__init__.py" in files:
        top = posixpath.dirname(top)
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    choices = (one for node in nodes for one in _python_candidates(path, node, (top, "", "src")))
    imports = {next((file for file in one if file in files), path) for one in choices} - {path}
    defined = (
        node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    )
    return Module(
        (ast.get_docstring(tree) or "").partition("\n")[0],
        sorted(imports),
        [name for name in defined if name[0] != "_"],
    )


def _script(path: str, source: bytes, files: Collection[str]) -> Module:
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
            found[path] = (_python if path.endswith(".py") else _script)(path, read(path), files)
    return found


def modules_now(checkout: Checkout) -> dict[str, Module]:
    files = {
        path
        for path, entry in checkout.tree.files(checkout.scope()).items()
        if entry.startswith("100") and is_source(path)
    }
    return _derive(files, checkout.storage.read)


def modules_at(checkout: Checkout, commit: str) -> dict[str, Module]:
    entries = checkout.tree.between("", commit) or {}
    blobs = {path: new.split()[1] for path, (_, new) in entries.items() if new.startswith("100") and is_source(path)}
    stream = os.fsencode(
        checkout.git.run("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in blobs.values()).encode())
    )
    contents, at = {}, 0
    for path in blobs:
        start = stream.index(b"\n", at) + 1
        at = start + int(stream[at:start].split()[2]) + 1
        contents[path] = stream[start : at - 1]
    return _derive(contents, contents.__getitem__)


def compare(before: Mapping[str, Module], after: Mapping[str, Module]) -> Iterator[str]:
    for path in sorted({*before, *after}):
        if path not in before or path not in after:
            yield f"{'+' if path in after else '-'} {path}"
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
    ids = ids if len(set(ids.values())) == len(ids) else {path: path for path in modules}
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
