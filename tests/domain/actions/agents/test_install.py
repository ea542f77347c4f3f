"""`install` and `uninstall`, and the files that plugin systems read."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from gatedeck.domain.vendors.hook_settings import with_hooks
from gatedeck.domain.vendors.registry import vendor_named
from repo import GATEDECK
from stand_in import EVENTS, event_name, payload

from docs import PROJECT

THEIRS = '\ufeff{\r\n\t"model": "é",  "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\r\n}'


def tree(folder):
    paths = (path for path in Path(folder).rglob("*") if not {".git", ".mission", ".local"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def command_of(repo, agent, event):
    entry = json.loads((repo / vendor_named(agent).settings_file).read_bytes())["hooks"][event_name(agent, event)][-1]
    return entry.get("hooks", [entry])[0]["command"]


@pytest.mark.parametrize("agent", EVENTS)
@pytest.mark.parametrize("existing", [None, THEIRS])
def test_it_merges_is_idempotent_and_is_undone(repo, agent, existing):
    if existing:
        repo.write(vendor_named(agent).settings_file, existing)
    before = tree(repo.root)
    assert "gatedeck hook stop" in repo.ok("install", agent, "--dry-run").out
    assert tree(repo.root) == before
    repo.ok("install", agent)
    installed = tree(repo.root)
    assert "nothing to change" in repo.ok("install", agent).out
    assert tree(repo.root) == installed
    assert (repo / vendor_named(agent).skills_folder / "gatedeck-work/SKILL.md").exists()
    assert not existing or all(
        text in installed[repo / vendor_named(agent).settings_file] for text in (b"say done", b'\r\n\t"model')
    )
    repo.ok("uninstall", agent)
    assert tree(repo.root) == before


@pytest.mark.parametrize("agent", EVENTS)
def test_the_installed_line_works_and_a_missing_gatedeck_blocks_nothing(repo, agent):
    repo.files("f").mission("gates: {t: ls}").ok("install", agent)
    repo.write("f", "edited")
    text, line = json.dumps(payload(agent, "s", str(repo.root), "stop")), command_of(repo, agent, "stop")
    for path, said in ((f"{Path(GATEDECK).parent}:{os.environ['PATH']}", "gatedeck run M/t"), ("/none", "")):
        done = subprocess.run(
            ["/bin/sh", "-c", line], input=text, text=True, capture_output=True, env=os.environ | {"PATH": path}
        )
        assert done.returncode == 0
        assert said in done.stdout


def test_what_was_changed_since_stays(repo):
    repo.ok("install", "codex")
    repo.ok("install", "gemini")
    repo.replace(".gemini/settings.json", '"hooks": {', '"theme": "dark", "hooks": {').ok("uninstall", "gemini")
    assert json.loads((repo / ".gemini/settings.json").read_text()) == {"theme": "dark"}
    assert len(list((repo / ".agents/skills").iterdir())) == 3
    repo.write(".agents/skills/gatedeck-work/SKILL.md", "Mine").ok("uninstall", "codex")
    assert [path.name for path in (repo / ".agents/skills").iterdir()] == ["gatedeck-work"]


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "// note\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}']
)
def test_a_malformed_file_is_left_as_it_is(repo, text):
    before = tree(repo.write(".claude/settings.json", text).root)
    result = repo("install", "claude")
    assert result.code == 2
    assert "settings.json is left as it is" in result.err
    assert tree(repo.root) == before


def test_for_a_user_it_writes_through_a_link_and_names_this_installation(repo, tmp_path):
    (tmp_path / "dotfile").write_text("{ }")
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").symlink_to(tmp_path / "dotfile")
    repo.ok("install", "claude", "--user")
    assert f"{GATEDECK} hook stop" in (tmp_path / "dotfile").read_text()
    assert tree(repo.root) == {}
    repo.ok("uninstall", "claude", "--user")
    assert (tmp_path / "dotfile").read_text() == "{ }"


def commit(repo, *words):
    done = subprocess.run(["git", "commit", "-qm", "Work", *words], cwd=repo.root, capture_output=True, text=True)
    return done.stderr if done.returncode else ""


def test_gits_hook_lets_unfinished_work_in_and_keeps_strays_out(repo):
    repo.files("a/f", "b/f", "core/k").mission("""
        forbidden_paths: [core/**]
        sub_missions: {a: {allowed_paths: [a/**], gates: {u: 'false'}}, b: {allowed_paths: [b/**], gates: {u: ls}}}
    """).commit().ok("install", "git")
    assert commit(repo.write("b/f", "unclaimed"), "-a") == ""
    assert "core/k" in commit(repo.write("core/k", "2"), "-a")
    repo.git("restore", "core/k")
    repo.ok("start", "a")
    assert "out of bounds for M/a: b/f" in commit(repo.write("a/f", "2").write("b/f", "2"), "-a")
    assert commit(repo, "a/f") == ""
    assert "mission.yaml:" in commit(repo.replace("mission.yaml", "forbidden", "forbiden"), "mission.yaml")
    repo.git("restore", ".")
    repo.ok("install", "git", "--staged")
    assert "M/a/u" in commit(repo.write("a/f", "3"), "-a")
    repo.ok("uninstall", "git")
    assert not (repo / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    ("script", "code"), [("#!/usr/bin/env bash\nexec false\n", 0), ("#!/usr/bin/env python3\n", 1)]
)
def test_an_existing_git_hook_is_kept(repo, script, code):
    (hook := repo.write(".git/hooks/pre-commit", script) / ".git/hooks/pre-commit").chmod(0o755)
    assert repo("install", "git").code == code
    assert hook.read_text().endswith(script.split("\n")[-2] + "\n")
    repo.ok("uninstall", "git")
    assert hook.read_text() == script
    assert os.access(hook, os.X_OK)


def test_the_plugin_has_the_same_hooks_and_well_formed_skills(repo):
    assert json.loads((PROJECT / "hooks/hooks.json").read_text()) == with_hooks({}, vendor_named("claude"))
    assert json.loads((PROJECT / ".claude-plugin/plugin.json").read_text())["version"] in repo("--version").out
    for skill in PROJECT.glob("skills/*/SKILL.md"):
        front = yaml.safe_load(skill.read_text().split("---")[1])
        assert front["name"] == skill.parent.name
        assert 0 < len(front["description"]) <= 1024
    for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text()):
        assert hook["stages"] == ["pre-commit"]
        assert repo.mission("gates: {f: {file: mission.yaml}}").commit().ok(*hook["entry"].split()[1:]).err == ""


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/gatedeck.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/gatedeck.js"),
    ],
)
def test_user_hooks_go_where_the_agent_is_told_to_read(repo, tmp_path, monkeypatch, agent, variable, file):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    repo.mission("gates: {t: ls}").ok("install", agent, "--user", "--confirm")
    assert "gatedeck" in (tmp_path / "moved" / file).read_text()
    assert agent in repo("doctor").out
    repo.ok("uninstall", agent, "--user", "--confirm")
    assert not (tmp_path / "moved" / file).exists()


def test_settings_with_comments_are_left_alone_and_the_hooks_are_printed(repo):
    text = '{\n  // Mine\n  "ui": {}\n}\n'
    result = repo.write(".gemini/settings.json", text)("install", "gemini", "--confirm")
    assert json.loads(result.err[result.err.index("{\n") :])["hooks"]["AfterAgent"]
    assert (repo / ".gemini/settings.json").read_text() == text


def test_under_husky_gits_hook_goes_in_the_projects_own_script(repo):
    repo.write(".husky/pre-commit", "npm test\n").write(".husky/_/pre-commit", "#!/bin/sh\n")
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.ok("install", "git", "--confirm")
    assert "gatedeck -C . hook commit" in (repo / ".husky/pre-commit").read_text()
    repo.ok("uninstall", "git", "--confirm")
    assert (repo / ".husky/pre-commit").read_text() == "npm test\n"


def test_hooks_that_other_repositories_share_get_no_check_that_would_fail_there(repo, tmp_path):
    repo.git("config", "--global", "core.hooksPath", tmp_path / "hooks")
    assert "other repositories" in repo("install", "git", "--staged", "--confirm").err
    assert not (tmp_path / "hooks").exists()


def test_cursor_gets_json_where_gatedeck_is_missing(repo):
    repo.ok("install", "cursor", "--confirm")
    line = json.loads((repo / ".cursor/hooks.json").read_text())["hooks"]["preToolUse"][0]["command"]
    assert subprocess.run(["/bin/sh", "-c", line], env={"PATH": "/none"}, capture_output=True).stdout == b"{}\n"
