"""Knows Maven and Gradle: which goals check what, and which of them rewrite or publish."""

import re
import shlex
from collections.abc import Sequence
from xml.etree import ElementTree

from gatedeck.domain.toolchains.folder import Folder
from gatedeck.domain.toolchains.launchers import program
from gatedeck.domain.toolchains.shell import Script, operands, option_values

MANIFESTS = ("pom.xml", "build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle")

_OPTIONS_WITH_VALUES = ("-x", "--exclude-task", "-P", "-pl", "--projects", "-f", "-s", "-T", "-D", "--tests")
_GOALS = {
    "tests": r"test|verify|package|install|check|build|allTests|jvmTest|test\w*UnitTest",
    "lint": r"checkstyle:check|pmd:check|spotbugs:check|checkstyleMain|detekt|lint|lintDebug",
    "format": r"spotless:check|fmt:check|formatter:validate|spotlessCheck|ktlintCheck|ktfmtCheck",
}
_SKIPS_TESTS = re.compile(r"-D(skipTests|maven\.test\.skip)(=true)?")
_UNFIT_GOAL = re.compile(
    r"(.*:)?(deploy|publish\w*|\w*Apply|apply|format|\w+Format|\w+Dump|sonar\w*|bootRun|run|jib)|(release|versions):.*"
)
# These Maven plugins rewrite the sources in every build, once the POM binds the goal.
_FORMATTERS = {
    ("spotless-maven-plugin", "apply"): "-Dspotless.apply.skip",
    ("formatter-maven-plugin", "format"): "-Dformatter.skip",
    ("fmt-maven-plugin", "format"): "-Dfmt.skip",
    ("impsort-maven-plugin", "sort"): "-Dimpsort.skip",
    ("sortpom-maven-plugin", "sort"): "-Dsort.skip",
    ("license-maven-plugin", "format"): "-Dlicense.skip",
    ("spring-javaformat-maven-plugin", "apply"): "-Dspring-javaformat.skip",
}


def defaults(folder: Folder) -> list[Script]:
    """Returns the usual checks of a Maven or Gradle project."""
    manifest = folder.first(*MANIFESTS)
    if not manifest:
        return []
    if manifest == "pom.xml":
        goals = _pom(folder).findtext("{*}build/{*}defaultGoal", "").split()
        if "tests" not in roles(["mvn", *goals]):
            goals = ["test"]
        command = shlex.join([_wrapper(folder, "mvnw", "mvn"), "-B", *goals])
    else:
        command = _wrapper(folder, "gradlew", "gradle") + " test"
    return [Script(command, folder.path(manifest))]


def output_patterns(folder: Folder) -> list[str]:
    """Returns the folders that a build leaves behind, in the project and in each of its modules."""
    patterns = []
    for path in sorted(folder.files):
        parent, slash, name = folder.path(path).rpartition("/")
        if name == "pom.xml":
            patterns.append(f"/{parent}{slash}target/")
        elif name in MANIFESTS:
            patterns += [".gradle/", ".kotlin/", f"/{parent}{slash}build/"]
    return patterns


def roles(words: Sequence[str]) -> set[str]:
    """Returns the roles of the goals that a Maven or Gradle command names."""
    goals = operands(words[1:], _OPTIONS_WITH_VALUES)
    found = {role for role, pattern in _GOALS.items() if any(re.fullmatch(pattern, goal) for goal in goals)}
    if any(_SKIPS_TESTS.fullmatch(word) for word in words) or "test" in option_values(words, "-x", "--exclude-task"):
        found.discard("tests")
    return found


def is_safe(folder: Folder, words: Sequence[str]) -> bool:
    """Tells whether a Maven or Gradle command neither rewrites sources nor sends anything elsewhere."""
    return list(words) == read_only(folder, words) and not {"--continuous", "-t"}.intersection(words)


def read_only(folder: Folder, words: Sequence[str]) -> list[str]:
    """Returns a command less the goals that rewrite or publish."""
    kept = [word for word in words if word != "--scan" and (word[:1] == "-" or not _UNFIT_GOAL.fullmatch(word))]
    if program(words) != "mvn":
        return kept
    if "install" in kept:
        # `install` would put the unfinished work in the user's own Maven repository.
        kept[kept.index("install")] = "verify"
    return kept + [flag for flag in _formatter_flags(folder) if flag not in kept]


def _wrapper(folder: Folder, wrapper: str, tool: str) -> str:
    if folder.has(wrapper):
        return f"./{wrapper}"
    return tool


def _pom(folder: Folder) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(folder.text("pom.xml"))
    except (ElementTree.ParseError, ValueError):
        return ElementTree.Element("project")


def _formatter_flags(folder: Folder) -> list[str]:
    flags = []
    for plugin in _pom(folder).iterfind("{*}build//{*}plugin"):
        for goal in plugin.iterfind(".//{*}goal"):
            flag = _FORMATTERS.get((plugin.findtext("{*}artifactId", ""), goal.text or ""))
            if flag and flag not in flags:
                flags.append(flag)
    return flags
