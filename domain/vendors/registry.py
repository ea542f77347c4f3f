"""This module lists the vendors, and answers the questions that concern all of them."""

from gatedeck.domain.vendors import builtin
from gatedeck.domain.vendors.base import SHARED_RULES_FILE, PayloadFields, UnknownVendor, Vendor

# In a shell that has the variables of several agents, the first of them here counts.
VENDORS: tuple[Vendor, ...] = (
    builtin.Claude(),
    builtin.Codex(),
    builtin.Gemini(),
    builtin.Cursor(),
    builtin.Copilot(),
    builtin.OpenCode(),
    builtin.Cline(),
    builtin.Continue(),
    builtin.Aider(),
)

# `export` writes for this vendor in a project that shows no sign of any.
DEFAULT_EXPORT = builtin.Codex.name
# Other agents run this vendor's hooks too, so a hook that was installed for it does not show who calls.
_DEFAULT_SENDER = builtin.Claude.name
# `launch` sets these: the name of the agent, and the id that gatedeck has given its session.
LAUNCHED_AGENT, LAUNCHED_SESSION = "GATEDECK_AGENT", "GATEDECK_SESSION"
# Agents of which gatedeck knows only how they mark their shells.
_OTHER_AGENTS = {
    "ANTIGRAVITY_AGENT": "antigravity",
    "AUGMENT_AGENT": "augment",
    "GOOSE_TERMINAL": "goose",
    "KIRO_SESSION_ID": "kiro",
    "PI_CODING_AGENT": "pi",
    "QWEN_CODE": "qwen",
}
# These mark a shell as an agent's, without saying whose.
_GENERIC_VARIABLES = (LAUNCHED_AGENT, "AI_AGENT", "AGENT")


def all_vendors() -> tuple[Vendor, ...]:
    return VENDORS


def vendor_named(name: str) -> Vendor:
    """Returns the vendor of that name. A name that is not registered gets the default behaviour."""
    for vendor in VENDORS:
        if vendor.name == name:
            return vendor
    return UnknownVendor(name)


def vendors_with_hooks() -> dict[str, Vendor]:
    """Returns the vendors that `install` can set up, by name."""
    return {vendor.name: vendor for vendor in VENDORS if vendor.settings_file}


def vendors_with_rules() -> dict[str, Vendor]:
    """Returns the vendors that `export` can write for, by name. Those that read the shared file come first."""
    ordered = sorted(VENDORS, key=lambda vendor: vendor.rules_file != SHARED_RULES_FILE)
    return {vendor.name: vendor for vendor in ordered if vendor.rules_file}


def agent_variables() -> dict[str, str]:
    """Returns the variables that mark an agent's shell, each with the agent's name. The most reliable come first."""
    strong = {variable: vendor.name for vendor in VENDORS for variable in vendor.variables}
    weak = {variable: vendor.name for vendor in VENDORS for variable in vendor.weak_variables}
    return strong | _OTHER_AGENTS | weak | dict.fromkeys(_GENERIC_VARIABLES, "agent")


def session_variables() -> list[str]:
    """Returns the variables that hold the id of an agent's session. The most reliable come first."""
    ordered = sorted(VENDORS, key=lambda vendor: vendor.session_variable_is_for_hooks)
    return [LAUNCHED_SESSION, *(vendor.session_variable for vendor in ordered if vendor.session_variable)]


def sender_of(fields: PayloadFields, installed_for: str) -> Vendor:
    """Returns the vendor that sent a payload.

    Some agents run hooks that were installed for another, so the payload counts for more than `installed_for`.
    """
    ordered = sorted(VENDORS, key=lambda vendor: vendor.recognition_order)
    for vendor in ordered:
        if vendor.has_sent(fields):
            return vendor
    if installed_for not in ("", _DEFAULT_SENDER):
        return vendor_named(installed_for)
    for vendor in ordered:
        if vendor.may_have_sent(fields):
            return vendor
    return vendor_named(_DEFAULT_SENDER)


def installed_paths() -> tuple[str, ...]:
    """Gives the beginnings of the paths that `install` writes in a project."""
    return tuple(
        path
        for vendor in vendors_with_hooks().values()
        for path in (vendor.settings_file, f"{vendor.skills_folder}/gatedeck-")
    )
