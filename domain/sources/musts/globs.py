"""Builds the rules that put files in and out of a musts check's scope."""

import posixpath
import re
from collections.abc import Iterable

from gatedeck.domain.model.definitions import Glob, Globs, Problem
from gatedeck.domain.model.patterns import folder_glob, search_prefix
from gatedeck.domain.sources.common.globs import PatternError, check_size, gitignore_glob
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document, Schema
from wcmatch import glob as wildcards
from wcmatch._wcparse import PatternLimitException

_GLOBSET = wildcards.GLOBSTAR | wildcards.BRACE | wildcards.DOTGLOB | wildcards.IGNORECASE | wildcards.FORCEUNIX


def _with_slash(folder: str) -> str:
    return f"{folder}/" if folder else ""


def globset_glob(text: str, folder: str) -> Glob:
    """Translates a pattern of Rust's globset, as musts sets it up.

    The pattern starts at the manifest's folder and matches in any letter case, and `*` stops at `/`.
    """
    if text.startswith("!"):
        raise PatternError("`!` is not supported; list it under `exclude_paths`")
    if text.count("{") != text.count("}") or re.search(r"(?<!\\)\[(?!.*\])", text):
        raise PatternError("a bracket is not closed")
    check_size(text)
    try:
        choices, _ = wildcards.translate(text, flags=_GLOBSET)
        regex = f"^{re.escape(_with_slash(folder))}(?:{'|'.join(choice.removeprefix('^') for choice in choices)})"
        if folder:
            # After a folder, the pattern's own beginning is no longer the path's.
            regex = regex.replace("(?:^|", "(?:^|(?<=/)|")
        re.compile(regex)
    except (PatternLimitException, re.error) as error:
        raise PatternError(str(error)) from None
    before_wildcard = re.split(r"[*?\[\\{]", text)[0]
    return Glob(_with_slash(folder) + text, regex, search_prefix(_with_slash(folder) + before_wildcard))


def manifest_globs(document: Document, check: Schema, key: str, folder: str) -> Globs:
    globs = []
    for index, text in enumerate(getattr(check, key)):
        try:
            globs.append(globset_glob(text, folder))
        except PatternError as error:
            document.error(check.line(key, index), f"bad pattern '{text}' in {key}", str(error))
    return tuple(globs)


def ignore_rules(reader: Reader, files: Iterable[str], problems: list[Problem]) -> Globs:
    """Reads the rules of nested files in gitignore's syntax. Deeper files come last, since the last match decides."""
    rules = []
    for file in sorted(files, key=lambda path: path.count("/")):
        document = Document(file, problems)
        folder = _with_slash(posixpath.dirname(file))
        try:
            lines = (reader.content(file) or b"").decode("utf-8-sig", "replace").splitlines()
        except UnreadableFileError as error:
            document.error(None, f"cannot be read: {error}")
            continue
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.startswith("#"):
                continue
            try:
                rule = gitignore_glob(line.strip())
            except PatternError as error:
                document.warn(number, f"'{line.strip()}' hides nothing", str(error))
                continue
            rest = rule.regex[1:] if rule.regex.startswith("^") else f".*{rule.regex}"
            prefix = search_prefix(folder + rule.prefix)
            rules.append(rule._replace(regex=f"^{re.escape(folder)}{rest}", prefix=prefix, origin=f"{file}:{number}"))
    return tuple(rules)


def build_output(manifest_folders: Iterable[str]) -> Glob:
    """Gives the rule that leaves build output out of a scope.

    musts ignores `target` and `bazel-*` anywhere. Source files have such names too, so this rule is stricter.
    """
    beside_manifests = "|".join(re.escape(_with_slash(folder)) for folder in sorted({"", *manifest_folders}))
    regex = rf"(^|/)(node_modules|DerivedData|xcuserdata)/|^({beside_manifests})target/|^bazel-[^/.]+$"
    return Glob("build output", regex, "", origin="built in")


def carve_out(manifest: str) -> Glob:
    return folder_glob(posixpath.dirname(manifest))._replace(origin=f"carved out by {manifest}", is_carve_out=True)
