"""Drafts the registry of modules from the source, or compares the modules with a revision's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.reports.architecture import Module, compare, draft_registry, modules_at, modules_now
from gatedeck.domain.sources.mission_spec.format import ARCHITECTURE
from gatedeck.domain.workspace import Workspace


class RegistryDraft(NamedTuple):
    modules: Mapping[str, Module]
    text: str
    file: str = ARCHITECTURE

    def as_json(self) -> dict[str, Any]:
        return {"modules": {path: module._asdict() for path, module in self.modules.items()}}


def architecture(workspace: Workspace, *, write: bool = False) -> RegistryDraft:
    """Drafts the registry. With `write`, it saves the draft as the registry, unless one exists."""
    modules = modules_now(workspace.checkout())
    if not modules:
        raise RefusedError("there is no Python or TypeScript module here to draft a registry from")
    draft = RegistryDraft(modules, draft_registry(modules))
    if write:
        try:
            workspace.storage.write(draft.file, draft.text.encode(), replace=False)
        except FileExistsError:
            raise RefusedError(f"{draft.file} exists and is left alone; `gatedeck validate` checks it") from None
    return draft


def architecture_changes(workspace: Workspace, revision: str) -> list[str]:
    """Lists the modules, imports and exports that were added or removed since a revision."""
    checkout = workspace.checkout()
    return list(compare(modules_at(checkout, checkout.git.commit(revision)), modules_now(checkout)))
