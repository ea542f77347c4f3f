"""Knows the usual checks of a Cargo project."""

from gatedeck.domain.toolchains.folder import Folder, table
from gatedeck.domain.toolchains.shell import Script

MANIFESTS = ("Cargo.toml",)


def defaults(folder: Folder) -> list[Script]:
    """Returns the usual checks of a Cargo project."""
    if not folder.has("Cargo.toml"):
        return []
    manifest = folder.toml("Cargo.toml")
    scope = ""
    if "workspace" in manifest and "default-members" not in table(manifest, "workspace"):
        scope = " --workspace"
    source = folder.path("Cargo.toml")
    # Only the project can say that it is free of warnings, so they do not fail the default check.
    scripts = [Script(f"cargo test{scope}", source), Script(f"cargo clippy{scope} --all-targets", source)]
    settings = folder.first("rustfmt.toml", ".rustfmt.toml")
    if settings:
        scripts.append(Script("cargo fmt --all --check", folder.path(settings)))
    return scripts


def output_patterns(folder: Folder) -> list[str]:
    """Returns what Cargo leaves behind."""
    patterns = [f"/{folder.path('target')}/"]
    if not any(parent.has("Cargo.lock") for parent in folder.with_parents()):
        patterns.append(f"/{folder.path('Cargo.lock')}")
    return patterns
