"""Reads the user's `config.toml`."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError


class Settings(NamedTuple):
    """The user's settings. `keys` maps an action's name to its keys, separated by commas."""

    theme: str = "textual-dark"
    keys: Mapping[str, str] = {}
    bell: bool = True
    # A shell command that is run when something new needs the user.
    notify: str = ""


def settings_file() -> str:
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(config_home, "gatedeck", "config.toml")


def bad_settings(cause: str) -> GatedeckError:
    return GatedeckError(f"{settings_file()}: {cause}")


def read_settings() -> Settings:
    if not os.path.exists(settings_file()):
        return Settings()
    import tomllib

    try:
        with open(settings_file(), encoding="utf-8-sig") as file:
            found = tomllib.loads(file.read())
    except ValueError as error:
        raise bad_settings(f"not valid TOML: {error}") from None
    for name, value in found.items():
        if type(value) is not type(Settings._field_defaults.get(name)):
            known = 'theme = "name", bell = true or false, notify = "command", and the table [keys]'
            raise bad_settings(f"'{name}' is not one of {known}")
    for name, keys in found.get("keys", {}).items():
        if not isinstance(keys, str) or not keys.strip():
            raise bad_settings(f'write a key in quotes, as in {name} = "ctrl+r"')
    return Settings(**found)
