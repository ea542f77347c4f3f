"""The change, sorted into tests, settings and code, with the files that each trial puts in their place."""

import posixpath
import re
from collections.abc import Collection, Mapping
from functools import cached_property

from gatedeck.domain.code.definitions import meaning_of, tests_in
from gatedeck.domain.code.inline_tests import code_meaning, with_tests_of
from gatedeck.domain.code.lost_tests import edited_tests, lost_tests, new_tests
from gatedeck.domain.code.moves import find_moves, with_moved_imports, with_moved_modules
from gatedeck.domain.code.renames import apply_renames, find_renames
from gatedeck.domain.code.roles import is_code, is_settings_file, is_test_file, is_test_module
from gatedeck.domain.code.types import FileChange, TestDefinition
from gatedeck.domain.git.diff import read_blobs
from gatedeck.domain.integrity.repository import Repository
from gatedeck.domain.integrity.settings import with_base_settings
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.toolchains.roles import roles_of_command
from gatedeck.domain.work.changed_texts import as_bytes, as_text, changed_texts
from gatedeck.domain.work.inputs import Inputs

# Contents by path, where None stands for no file.
Files = Mapping[str, bytes | None]

# A runner loads these by itself, so a new one can change the result of an old test.
_LOADED_BY_RUNNERS = (
    r"(^|/)(conftest\.py|__init__\.py|(jest|vitest)\.setup\.\w+|setupTests\.\w+|mocha\.opts)$|(^|/)__mocks__/"
)
_SCRIPT_OF_A_CHECK = r"(?i)(?<![a-z])(tests?|checks?|lint|verify|validate|ci|qa|coverage|typecheck|runtests)(?![a-z])"
_SCRIPT = r"\.(sh|bash|py|[cm]?js|ts|rb)$|(^|/)[^./]+$"
_DEPENDENCY_LISTS = r"(^|/)(go\.(mod|sum)|[^/]*[.-]lock(\.\w+)?|requirements[^/]*\.txt|\.gitignore)$"
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle")
# In these languages, two copies of a test module can stand side by side.
_COPIABLE = r"\.(py|[cm]?[jt]sx?|rb)$"


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else as_bytes(text)


class Change:
    def __init__(self, inputs: Inputs, commands: Collection[str], reported: Collection[str]) -> None:
        """`commands` are those of the checks, and `reported` has the files in which their runners found tests."""
        self.inputs, self.commands, self._reported = inputs, commands, reported
        self.repository = Repository(inputs)
        self.texts = with_moved_modules(changed_texts(inputs), self.current_files)
        self.renames, self._moves = find_renames(self.texts), find_moves(self.texts)
        self.new_tests = new_tests(self.texts, self.renames)
        self.lost_tests = lost_tests(self.texts, self.renames)
        self.edited_tests = edited_tests(self.texts, self.renames)

    @cached_property
    def current_files(self) -> list[str]:
        return list(self.inputs.checkout.tree.files(self.inputs.checkout.scope()))

    @cached_property
    def _base_files(self) -> list[str]:
        changed = self.inputs.changed_files
        kept = [path for path in self.current_files if path not in changed]
        return kept + [path for path, (old, _) in changed.items() if old]

    @cached_property
    def old_definitions(self) -> list[TestDefinition]:
        return [test for path, old, _ in self.texts if old and is_code(path) for test in tests_in(path, old)]

    @cached_property
    def new_definitions(self) -> list[TestDefinition]:
        return [test for path, _, new in self.texts if new and is_code(path) for test in tests_in(path, new)]

    @cached_property
    def has_base_tests(self) -> bool:
        return bool(self.old_definitions) or any(is_test_file(one) or one in self._reported for one in self._base_files)

    def _unprotected(self, files: Files) -> Files:
        """A human approves each change to a protected file as part of a plan, and is not asked again here."""
        missions = (one for one in self.inputs.base_missions.values() if one.protected_paths)
        lists = [one.protected_paths for one in missions if not self.inputs.was_closed_at_base(one)]
        return {path: content for path, content in files.items() if not any(matches(globs, path) for globs in lists)}

    def _is_in_a_new_folder(self, path: str) -> bool:
        folder = posixpath.dirname(path)
        return bool(folder) and not any(other.startswith(f"{folder}/") for other in self._base_files)

    def _is_of_a_new_package(self, path: str) -> bool:
        """A new package has checks of its own, and the base has no settings for those."""
        folder = posixpath.dirname(path)
        return self._is_in_a_new_folder(path) and any(
            f"{folder}/{name}" in self.inputs.changed_files for name in _MANIFESTS
        )

    def _with_new_names(self, old: str | None, new: str | None) -> str | None:
        """Settings name packages, as in `--cov=shop`. Gives the old ones with the renames that the new ones have."""
        for before, after in self.renames.items():
            if old and new and after not in old and after in new:
                old = re.sub(rf"\b{re.escape(before)}\b", after, old)
        return old

    def _is_called_by_a_check(self, path: str) -> bool:
        name = posixpath.basename(path)
        if any(name in command for command in self.commands):
            return True
        return any(is_settings_file(other) or other.endswith(".sh") for other in self.repository.files_with(path))

    @cached_property
    def _base_scripts(self) -> Files:
        """The changed scripts that run checks, by their names or their commands. Any other script is code."""
        changed = self.inputs.changed_files
        entries = {
            path: old for path, (old, _) in changed.items() if re.search(_SCRIPT, path) and not is_test_module(path)
        }
        scripts = {}
        for path, content in read_blobs(self.inputs.checkout, entries).items():
            is_shell = path.endswith(("sh", ".bash")) or re.match(rb"#!.*sh\b", content)
            runs_checks = re.search(_SCRIPT_OF_A_CHECK, path) or (is_shell and roles_of_command(as_text(content)))
            if runs_checks and self._is_called_by_a_check(path):
                scripts[path] = content
        return scripts

    @cached_property
    def base_settings(self) -> Files:
        """The settings and scripts that differ from the current ones, as the base's checks have them."""
        files: dict[str, bytes | None] = {}
        for path, old, new in self.texts:
            if is_settings_file(path) and not is_test_file(path) and (old or not self._is_of_a_new_package(path)):
                mixed = with_base_settings(path, self._with_new_names(old, new), new)
                if mixed != new:
                    files[path] = _encoded(mixed)
        return self._unprotected({**files, **self._base_scripts})

    def _base_version(self, change: FileChange) -> str | None:
        """Gives a test file, or a source file with tests in it, as the base's tests have it."""
        path, old, new = change
        if not is_code(path):
            # A new fixture or snapshot is for a new test.
            return new if old is None and not re.search(_LOADED_BY_RUNNERS, path) else old
        if old is None:
            is_for_old_tests = re.search(_LOADED_BY_RUNNERS, path) and new and not self._is_in_a_new_folder(path)
            return None if is_for_old_tests and is_test_file(path) else new
        if is_test_file(path):
            old = apply_renames(path, old, self.renames)
            if new is None:
                return old
            old = with_moved_imports(path, old, new, self._moves)
            # A renamed name can also be that of something else, which rightly keeps it.
            return new if meaning_of(path, old) == meaning_of(path, apply_renames(path, new, self.renames)) else old
        return new if new is None else with_tests_of(path, new, apply_renames(path, old, self.renames))

    @cached_property
    def base_tests(self) -> Files:
        """The base's versions of the tests that have changed. It is empty if tests were only added in new modules."""
        if not self.has_base_tests:
            return {}
        versions = {
            change: self._base_version(change)
            for change in self.texts
            if is_test_file(change.path) or is_code(change.path)
        }
        files = {change.path: _encoded(text) for change, text in versions.items() if text != change.new}
        # A runner can find tests in a document, such as a README.
        changed = self.inputs.changed_files
        documents = {path: changed[path][0] for path in changed if path in self._reported and not is_code(path)}
        return self._unprotected(files | read_blobs(self.inputs.checkout, documents))

    @cached_property
    def new_modules(self) -> list[str]:
        return [path for path, old, new in self.texts if old is None and new is not None and is_test_module(path)]

    @cached_property
    def copies_of_changed_modules(self) -> Files:
        """The current test modules under other names, so that they can run beside the base's versions."""
        copies = {}
        for path, _, new in self.texts:
            if new is not None and path in self.base_tests and is_test_module(path) and re.search(_COPIABLE, path):
                folder, name = posixpath.split(path)
                copy = re.sub(r"^(test[_-])?", r"\1current_", name)
                copies[posixpath.join(folder, copy)] = as_bytes(new)
        return copies

    @cached_property
    def changes_code(self) -> bool:
        """Whether anything but tests, comments and formatting has changed in the code."""
        return any(
            code_meaning(path, apply_renames(path, old or "", self.renames)) != code_meaning(path, new or "")
            for path, old, new in self.texts
            if is_code(path) and not is_test_file(path) and not is_settings_file(path)
        )

    @cached_property
    def base_code(self) -> Files:
        """The base's versions of all that is no test and no setting, with the current inline tests."""
        changed = self.inputs.changed_files
        entries = {
            path: old for path, (old, _) in changed.items() if not (is_test_file(path) or is_settings_file(path))
        }
        contents = read_blobs(self.inputs.checkout, entries)
        files: dict[str, bytes | None] = {
            path: contents.get(path) for path in entries if path in contents or not entries[path]
        }
        for path, old, new in self.texts:
            if path in files and old is not None and new is not None:
                files[path] = as_bytes(with_tests_of(path, old, new))
        # These list the dependencies that the settings, which stay, ask for.
        return {path: content for path, content in files.items() if not re.search(_DEPENDENCY_LISTS, path)}

    def _with_importers(self, paths: Collection[str]) -> set[str]:
        """Adds the test files that name these, and those that name them in turn."""
        found = list(paths)
        for path in found:
            naming = self.repository.files_with(posixpath.basename(path).partition(".")[0])
            found += [other for other in naming if is_test_file(other) and is_code(other) and other not in found]
        return set(found)

    def other_modules(self, paths: Collection[str], command: str) -> Files:
        """Gives the test modules to leave out, so that any runner runs only those that these files bear on."""
        wanted = self._with_importers(paths)
        with_tests = {test.path for test in (*self.old_definitions, *self.new_definitions)}
        # A helper can be loaded for every test.
        if not with_tests.issuperset(paths) or not all(is_test_module(path) or path in paths for path in wanted):
            return {}
        modules = [path for path in self.current_files if is_test_module(path) and path not in wanted]
        # A Go package is compiled with all its tests.
        packages = {posixpath.dirname(path) for path in wanted if path.endswith(".go")}
        helpers = [
            path for path in self.current_files if is_test_file(path) and is_code(path) and not is_test_module(path)
        ]
        texts = [self.repository.text(path) or "" for path in (*wanted, *helpers)]
        texts += [old or "" for path, old, _ in self.texts if path in wanted]
        mentioned = set(re.findall(r"[\w-]+", " ".join([command, *texts])))
        return {
            path: None
            for path in modules
            if posixpath.basename(path).partition(".")[0] not in mentioned and posixpath.dirname(path) not in packages
        }
