"""Reads the steps that GitHub Actions and GitLab CI run on a change."""

import itertools
import posixpath
import re
from typing import Any, NamedTuple

from gatedeck.domain.toolchains.folder import Folder, items, string, strings, table
from gatedeck.domain.toolchains.shell import UNKNOWN

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_EVENTS = {"push", "pull_request", "merge_group", "workflow_call"}
_MAX_COMBINATIONS = 12
# The command that each action runs, and the input with its arguments followed by their default.
_ACTIONS = {
    "golangci/golangci-lint-action": ("golangci-lint run", "args", ""),
    "dominikh/staticcheck-action": ("staticcheck ./...", "", ""),
    "astral-sh/ruff-action": ("ruff", "args", "check"),
    "chartboost/ruff-action": ("ruff", "args", "check"),
    "psf/black": ("black", "options", "--check ."),
    "jakebailey/pyright-action": ("pyright", "extra-args", ""),
    "pre-commit/action": ("pre-commit run --all-files", "", ""),
    "j178/prek-action": ("pre-commit run --all-files", "", ""),
    "actions-rs/clippy-check": ("cargo clippy", "args", ""),
    "actions-rust-lang/rustfmt": ("cargo fmt --all --check", "", ""),
    "gradle/gradle-build-action": ("./gradlew", "arguments", ""),
    "gradle/actions/setup-gradle": ("./gradlew", "arguments", ""),
}


class Step(NamedTuple):
    """One script of a CI job."""

    script: str
    dir: str
    name: str
    variables: dict[str, str]
    """Every variable whose value is known."""
    own_variables: dict[str, str]
    """Those that the step itself sets."""
    variants: tuple[str, ...] = ()
    """The step's script for each run of the job's matrix."""


class Job(NamedTuple):
    name: str
    source: str
    steps: list[Step]
    needs_services: bool


def jobs(root: Folder) -> list[Job]:
    """Returns the jobs that judge an ordinary change."""
    found = []
    for path in sorted(path for path in root.files if re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", path)):
        workflow = root.yaml(path)
        if _runs_on_changes(workflow):
            for name, job in table(workflow, "jobs").items():
                if _is_ordinary(table(job)):
                    found.append(Job(name, path, _github_steps(root, workflow, table(job)), "services" in table(job)))
    return found + _gitlab_jobs(root)


def _runs_on_changes(workflow: dict[str, Any]) -> bool:
    events = _EVENTS.intersection([*table(workflow, "on"), *strings(workflow.get("on"))])
    push = table(workflow, "on", "push")
    if "tags" in push and "branches" not in push:
        events.discard("push")
    return bool(events)


def _is_ordinary(job: dict[str, Any]) -> bool:
    if job.get("continue-on-error") == "true" or string(job.get("runs-on")).startswith("windows"):
        return False
    checkouts = _checkouts(job)
    # A job that starts from another repository tests that one.
    return not checkouts or string(table(checkouts[0], "with").get("repository", "$")).startswith("$")


def _checkouts(job: dict[str, Any]) -> list[Any]:
    return [step for step in items(job.get("steps")) if "/checkout" in string(table(step).get("uses"))]


def _github_steps(root: Folder, workflow: dict[str, Any], job: dict[str, Any]) -> list[Step]:
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    inputs = table(workflow, "on", "workflow_call", "inputs")
    context = {f"inputs.{name}": string(table(value).get("default", UNKNOWN)) for name, value in inputs.items()}
    context["github.workspace"] = "."
    checkout = string(table(next(iter(_checkouts(job)), None), "with").get("path"))
    found: list[Step] = []
    for step in _with_local_actions(root, items(job.get("steps"))):
        if step.get("continue-on-error") == "true" or _is_for_another_system(step) or _needs_secret(step):
            continue
        script = _script(step)
        settings = defaults | table(step, "with") | step
        path = string(settings.get("working-directory"))
        if checkout:
            path = path.removeprefix("./").removeprefix(checkout.removeprefix("./")).lstrip("/")
        environment = table(workflow, "env") | table(job, "env") | table(step, "env")
        combinations = _combinations(table(job, "strategy", "matrix"), f"{script} {path}")
        runs = []
        for matrix in combinations:
            values = context | matrix
            variables = {name: _fill(string(value), values) for name, value in environment.items()}
            variables = {name: value for name, value in variables.items() if "$" not in value}
            values |= {f"env.{name}": value for name, value in variables.items()}
            own = {name: variables[name] for name in table(step, "env") if name in variables}
            runs.append(Step(_fill(script, values), _fill(path, values), string(step.get("name")), variables, own))
        variants = tuple(run.script for run in runs)
        found += [run._replace(variants=variants) for run in runs]
    return found


def _with_local_actions(root: Folder, steps: list[Any]) -> list[dict[str, Any]]:
    """Returns the steps, with those of the repository's own composite actions in place of their calls."""
    found: list[dict[str, Any]] = []
    for step in map(table, steps):
        uses = string(step.get("uses"))
        if uses.startswith("./"):
            action = root.yaml(root.first(posixpath.join(uses, "action.yml"), posixpath.join(uses, "action.yaml")))
            found += map(table, items(table(action, "runs").get("steps")))
        else:
            found.append(step)
    return found


def _is_for_another_system(step: dict[str, Any]) -> bool:
    condition = string(step.get("if")).lower()
    if step.get("shell") in ("pwsh", "powershell", "cmd", "python"):
        return True
    return bool(re.search(r"windows|macos", condition)) and not re.search(r"!|linux|ubuntu", condition)


def _needs_secret(step: dict[str, Any]) -> bool:
    # Tokens for the CI service itself only raise its rate limits or upload a report.
    secret = re.compile(r"secrets\.(?!GITHUB_TOKEN|CODECOV|COVERALLS)")
    return any(secret.search(string(value)) for value in (step.get("run"), *table(step, "env").values()))


def _script(step: dict[str, Any]) -> str:
    action = string(step.get("uses")).partition("@")[0].lower()
    inputs = {name: string(value).strip() for name, value in table(step, "with").items()}
    if action in _ACTIONS:
        command, name, default = _ACTIONS[action]
        return f"{command} {inputs.get(name, default)} {inputs.get('src', '')}".replace("\n", " ")
    if action.endswith("/cargo"):
        return f"cargo {inputs.get('command', '')} {inputs.get('args', '')}".replace("\n", " ")
    if re.search(r"retry|xvfb|problem-matcher-wrap", action):
        return inputs.get("command") or inputs.get("run", "")
    return string(step.get("run"))


def _combinations(matrix: dict[str, Any], text: str) -> list[dict[str, str]]:
    """Returns the values of the matrix variables that a text uses, for some of the job's runs."""
    choices = {}
    for key in dict.fromkeys(re.findall(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}", text)):
        values = strings(matrix.get(key))
        if not values and matrix:
            values = [value for entry in items(matrix.get("include")) for value in strings(table(entry).get(key))]
            if any(value.startswith("-") for value in values):
                # Options that `include` adds are for the unusual runs.
                values.insert(0, "")
        choices[f"matrix.{key}"] = list(dict.fromkeys(values)) or [UNKNOWN]
    combinations = itertools.islice(itertools.product(*choices.values()), _MAX_COMBINATIONS)
    return [dict(zip(choices, combination, strict=True)) for combination in combinations]


def _fill(text: str, values: dict[str, str]) -> str:
    filled = _EXPRESSION.sub(lambda match: values.get(match[1].strip(), UNKNOWN), text)
    return _EXPRESSION.sub(UNKNOWN, filled)


def _gitlab_jobs(root: Folder) -> list[Job]:
    source = ".gitlab-ci.yml"
    pipeline = root.yaml(source)
    found = []
    for name, own in pipeline.items():
        job = dict(table(pipeline, "default"))
        for parent in strings(table(own).get("extends")):
            job |= table(pipeline, parent)
        job |= table(own, "<<") | table(own)
        if name.startswith(".") or job.get("when") == "manual" or job.get("allow_failure") == "true":
            continue
        lines = []
        for entry in items(job.get("before_script")) + items(job.get("script")):
            lines += strings(entry)
        values = table(pipeline, "variables") | table(job, "variables")
        variables = {key: value for key, value in values.items() if isinstance(value, str) and "$" not in value}
        if "script" in job:
            found.append(Job(name, source, [Step("\n".join(lines), "", "", variables, {})], "services" in job))
    return found
