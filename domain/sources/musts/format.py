"""Finds the manifests of musts, and checks its results."""

from collections.abc import Iterator, Sequence

from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.model.definitions import CheckedResult, Definitions, Gate, Mission
from gatedeck.domain.model.metadata import OwnedPaths
from gatedeck.domain.model.scope import Scope
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.format import Format, Source
from gatedeck.domain.sources.musts.paths import MANIFEST, NESTED_FOLDER
from gatedeck.domain.system.cache import Cache

# Misspelt manifests are found too, so that their checks do not go missing unseen.
_NAMES = ("musts.yml", "musts.yaml", ".mustsignore", ".ignore")


def _other_workspaces(reader: Reader, checkout: Checkout) -> list[str]:
    """Gives each subfolder's `.musts/` that git has a file in. Any other would hide checks in this checkout alone."""
    files = reader.adjust_listing(checkout.tree.containing(NESTED_FOLDER), lambda path: NESTED_FOLDER in path)
    return sorted({path.partition(NESTED_FOLDER)[0] + NESTED_FOLDER for path in files})


class Musts(Format):
    name = "musts"
    root_markers = (".musts",)
    submodule_markers = (MANIFEST,)
    other_inputs = (".mustsignore",)

    def discover(self, reader: Reader, cache: Cache, checkout: Checkout | None) -> Iterator[Source]:
        if checkout is None:
            return
        found = reader.adjust_listing(
            checkout.tree.named(_NAMES), lambda path: path.rpartition("/")[2].lower() in _NAMES
        )
        if any(path.lower().endswith((".yml", ".yaml")) for path in found):
            # The manifests compile together, since a deeper one takes files out of the others' scopes.
            yield Source("manifests", [*found, *_other_workspaces(reader, checkout)])

    def compile(self, reader: Reader, start: Sequence[str]) -> Definitions:
        from gatedeck.domain.sources.musts.compile import compile_source

        return compile_source(reader, start)

    def owned_paths(self, reader: Reader, cache: Cache) -> OwnedPaths:
        return OwnedPaths(file_names=(MANIFEST,), folder_names=(".musts/",))

    def is_in_use(self, reader: Reader, git: Git) -> bool:
        if super().is_in_use(reader, git):
            return True
        return bool(git.query("ls-files", "--cached", "--others", "--exclude-standard", "--", f":(glob)**/{MANIFEST}"))

    def check_result(self, gate: Gate, checkout: Checkout, scope: Scope) -> CheckedResult:
        from gatedeck.domain.sources.musts.scope_hash import matches_current_files

        return CheckedResult("musts", passed=True, is_current=matches_current_files(gate, checkout))

    def merges_with(self, path: str, mission: Mission) -> bool:
        return path.endswith(MANIFEST)
