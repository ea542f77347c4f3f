"""The environment that child processes get."""

import os
import re
from collections.abc import Mapping

# Every process that a gate's command or a launched agent starts inherits this variable, with a value of its own.
MARKER = "GATEDECK_RUN"

# Git sets these inside its hooks, where they would point our calls at another repository or index.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


# Variables that change which checks a command makes, or how strict they are. For each pattern of names: the values that
# do so. A project that wants one sets it in the command itself, where it is part of the gate's definition.
_CHANGE_THE_CHECKS = {
    r"BASH_ENV|ENV|SHELLOPTS|BASHOPTS|BASH_FUNC_.*|CDPATH": "",
    r"(GNU)?MAKEFLAGS|MFLAGS|MAKEFILES|MAKEOVERRIDES|JUST_(DRY_RUN|JUSTFILE|SHELL|NO_DEPS)|TASK_DRY|MISE_TASK_SKIP": "",
    r"PYTEST_(ADDOPTS|PLUGINS|DISABLE_PLUGIN_AUTOLOAD)|PYTHON(OPTIMIZE|WARNINGS)|COVERAGE_RCFILE|SKIP": "",
    r"TOXENV|TOX_(SKIP_ENV|OVERRIDE|CONFIG_FILE)|NOXSESSION|HYPOTHESIS_PROFILE|INSTA_(UPDATE|FORCE_PASS)": "",
    r"UPDATE_(SNAPSHOTS?|EXPECT|GOLDEN)|MOCHA_OPTIONS|SPEC_OPTS|TESTOPTS|GTEST_FILTER|NODE_TEST_CONTEXT": "",
    r"(?i:npm_config_(ignore.scripts|script.shell|if.present|node.options|dry.run))": "",
    r"CARGO_TARGET_.*_RUNNER|CARGO_ALIAS_.*|CLIPPY_(CONF_DIR|ARGS)|NEXTEST_PROFILE": "",
    r"NODE_OPTIONS": r"--test|--require|--import|(^|\s)-r\b|--unhandled-rejections",
    r"GOFLAGS": r"-(test\.)?(run|skip|short|list|count|exec|n|overlay|vet|tags)\b",
    r"(CARGO_(BUILD|ENCODED)_)?RUST(DOC)?FLAGS": r"--cap-lints|(^|\W)-A|--allow|--cfg",
    r"MAVEN_(ARGS|OPTS|CONFIG)|GRADLE_OPTS|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|JDK_JAVA_OPTIONS": r"(?i)skip|test|fail|dry",
}


def gate_environment(variables: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Gives the variables that a gate's command gets, and the names of those that were left out for changing it.

    `variables` replace this process's own. An empty value unsets one.
    """
    environment = {name: value for name, value in clean_environment().items() if name not in variables}
    environment |= {name: value for name, value in variables.items() if value}
    left_out = []
    for names, values in _CHANGE_THE_CHECKS.items():
        for name in list(filter(re.compile(names).fullmatch, environment)):
            if re.search(values, environment[name]):
                del environment[name]
                left_out.append(name)
    return environment, left_out


def without_agent_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Leaves out what marks a process as one agent's, or as one gate's."""
    from gatedeck.domain.vendors.registry import agent_variables, session_variables

    marks = {*agent_variables(), *session_variables(), MARKER, "CLAUDE_CODE_ENTRYPOINT", "GATEDECK_PROMPT_FILE"}
    return {name: value for name, value in environment.items() if name not in marks}
