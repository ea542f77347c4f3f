"""Finds and calls Python plugins, which are entry points. A workspace that uses none imports none."""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

from gatedeck.domain.errors import GatedeckError

GATES = "gates"
SOURCES = "sources"
VALIDATORS = "validators"
COMMANDS = "commands"
REPORTS = "reports"


class PluginError(GatedeckError):
    pass


def registered(group: str) -> dict[str, str]:
    """Gives the `module:function` of each plugin in a group, by the plugin's name."""
    from importlib.metadata import entry_points

    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=f"gatedeck.{group}")}


def call(reference: str, convert: Callable[[Any], Any], *arguments: object) -> Any:
    """Calls a plugin, and passes its result to `convert`.

    An unexpected exception is reported as the plugin's failure, not as a crash.
    """
    module, _, attributes = reference.partition(":")
    try:
        function: Any = reduce(getattr, attributes.split("."), import_module(module))
        return convert(function(*arguments))
    except GatedeckError:
        raise
    except Exception as error:
        raise PluginError(f"the plugin {reference} failed: {error!r}") from error
