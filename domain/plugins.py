"""Python plugins, registered as entry points. A workspace that uses none imports none."""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

from gatedeck.domain.errors import GatedeckError

GATES, SOURCES, VALIDATORS, COMMANDS, REPORTS = "gates", "sources", "validators", "commands", "reports"


class PluginError(GatedeckError):
    pass


def registered(group: str) -> dict[str, str]:
    """Each plugin's name, with its `module:function`."""
    from importlib.metadata import entry_points

    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=f"gatedeck.{group}")}


def call(reference: str, convert: Callable[[Any], Any], *arguments: object) -> Any:
    """Call a plugin, and `convert` what it gives. Whatever goes wrong in it is its fault, not a crash."""
    module, _, attributes = reference.partition(":")
    try:
        function: Any = reduce(getattr, attributes.split("."), import_module(module))
        return convert(function(*arguments))
    except GatedeckError:
        raise
    except Exception as error:
        raise PluginError(f"the plugin {reference} failed: {error!r}") from error
