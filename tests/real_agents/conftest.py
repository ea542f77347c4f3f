"""Points each real agent's program at a scripted model, with a home folder of its own and no other traffic."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from scripted_model import ScriptedModel


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _claude(home, root, url):
    trusted = {str(root): {"hasTrustDialogAccepted": True}}
    _write(home / ".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    _write(home / ".claude/settings.json", {"permissions": {"allow": ["Bash"], "defaultMode": "default"}})
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_AUTH_TOKEN": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def _codex(home, root, url):
    _write(
        home / ".codex/config.toml",
        f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.scripted = {{name = "scripted", base_url = "{url}/v1", wire_api = "responses"}}
projects."{root}".trust_level = "trusted"
""",
    )
    return {}


def _opencode(home, root, url):
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": f"{url}/v1", "apiKey": "scripted"},
        "models": {"model": {"cost": {"input": 3, "output": 15}}},
    }
    _write(home / ".config/opencode/opencode.json", {"model": "scripted/model", "provider": {"scripted": provider}})
    switches = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
    # It tries to install a package for plugins, which gatedeck's does not need.
    return {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}


def _copilot(home, root, url):
    _write(home / ".copilot/config.json", {"trustedFolders": [str(root.parent)]})
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_API_KEY": "scripted",
        "COPILOT_MODEL": "scripted",
    }


SET_UP = {"claude": _claude, "codex": _codex, "opencode": _opencode, "copilot": _copilot}


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(params=SET_UP)
def agent(request, repo, model, monkeypatch, ends_processes):
    """Gives the name of an agent whose hooks are installed in `repo`."""
    name = request.param
    if not os.environ.get("GATEDECK_TEST_AGENTS"):
        pytest.skip("`make test-agents` runs this")
    if not shutil.which(name):
        pytest.skip(f"{name} is not on the PATH")
    for variable in list(os.environ):
        if variable.startswith(("ANTHROPIC_", "OPENAI_", "COPILOT_", "OPENCODE_", "XDG_DATA")):
            monkeypatch.delenv(variable)
    for variable, value in SET_UP[name](Path.home(), repo.root, model.url).items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    repo.ok("install", name, "--confirm")
    return name
