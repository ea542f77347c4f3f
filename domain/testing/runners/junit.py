"""JUnit XML files that were written during the run. Older ones say nothing about it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

from gatedeck.domain.testing.results import FAILED, PASSED, SKIPPED, TestResult
from gatedeck.domain.testing.runner import CommandRun, Runner, read_text

# These are large, or hold copies of the project's sample files.
_NOT_SEARCHED = {"node_modules", "site-packages", "__pycache__", "vendor", "debug", "release", "resources"}
_NOT_SEARCHED |= {".git", ".mission", ".venv", ".tox", ".nox", ".gradle", ".mypy_cache", "classes", "test-classes"}
_BUILDS = r"\b(mvn[wd]?|gradlew?)\b[^;&|\n]*[ :](\w*[tT]est|verify|package|install|check|build)(?![\w:-])"
_MAVEN_TESTS = r"\bmvn[wd]?\b[^;&|\n]* test(?![\w:-])"
_COMPILE_ERROR = r"(?m)^(?:\[ERROR\] )?(/.+?\.java):(?:\[\d+,\d+\]|\d+: error:) (.*)"
_REPORT_FOLDER = r"/(target/(surefire|failsafe)-reports|build/test-results)/"
_SOURCE_FILES = ("java/{}.java", "kotlin/{}.kt", "groovy/{}.groovy", "scala/{}.scala")


class MavenAndGradle(Runner):
    def read(self, run: CommandRun) -> list[TestResult] | None:
        if not re.search(_BUILDS, run.command) or re.search(r"-DskipTests|-Dmaven.test.skip|-x test", run.command):
            return None
        files = [file for file in _new_xml_files(run) if re.search(_REPORT_FOLDER, file)]
        results = [result for file in files for result in _read_report(run, file)]
        for file, error in re.findall(_COMPILE_ERROR, run.output):
            results.append(TestResult(run.relative(file), "", run.relative(file), FAILED, error))
        if not results and re.search(_MAVEN_TESTS, run.command) and "[INFO] No tests to run." in run.output:
            return []
        return results or None


class AnyJUnitReport(Runner):
    def read(self, run: CommandRun) -> list[TestResult] | None:
        results = []
        for file in _new_xml_files(run):
            found = list(_read_report(run, file))
            if _ran_alone(run) or _mentions(run, file, found):
                results += found
        # Linters write reports without cases.
        return results or None


def _ran_alone(run: CommandRun) -> bool:
    """Tells whether no other gate ran in this checkout meanwhile. Each run has a folder beside this one's."""
    runs = os.path.dirname(run.reports)
    with suppress(OSError):
        return len(os.listdir(runs)) == 1 and os.stat(runs).st_mtime_ns <= run.began
    return False


def _mentions(run: CommandRun, file: str, results: list[TestResult]) -> bool:
    name = os.path.basename(file)
    if name in run.scripts or name in run.output:
        return True
    suites = {result.id.partition("::")[0] for result in results}
    return any(re.search(rf"(?<!\w){re.escape(suite)}(?!\w)", run.output) for suite in suites)


def _new_xml_files(run: CommandRun) -> list[str]:
    files = {os.path.normpath(os.path.join(run.folder, word)) for word in run.words if word.endswith(".xml")}
    for folder, folders, names in os.walk(run.root):
        if folder != run.root and ".git" in (*names, *folders):
            # Another checkout, with runs of its own.
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
        files.update(f"{folder}/{name}" for name in names if name.endswith(".xml"))
    new = []
    for file in sorted(files):
        with suppress(OSError):
            if os.stat(file).st_mtime_ns >= run.began:
                new.append(file)
    return new


def _read_report(run: CommandRun, file: str) -> Iterator[TestResult]:
    if "<testsuite" not in read_text(file, 4096):
        return
    try:
        report = ElementTree.parse(file)
    except (ElementTree.ParseError, OSError, ValueError, LookupError):
        return
    for suite in report.iter():
        for case in suite.findall("testcase"):
            title, class_name = case.get("name", ""), case.get("classname") or suite.get("name", "")
            # Parameters follow a function's name in brackets.
            name = re.sub(r"^([\w$]+)[(\[{].*", r"\1", title)
            path = run.first_file(case.get("file") or suite.get("file", ""), *_java_sources(file, class_name))
            is_retried = case.find("flakyFailure") is not None or case.find("flakyError") is not None
            test_id = "::".join(filter(None, [class_name, title]))
            yield TestResult(test_id, name, path, *_outcome_and_message(case), is_retried)


def _java_sources(report: str, class_name: str) -> list[str]:
    """Gives the places where Maven and Gradle expect the source of a test class."""
    module, *rest = re.split(_REPORT_FOLDER, report)
    if not rest:
        return []
    stem = class_name.partition("$")[0].replace(".", "/")
    return [f"{module}/src/test/{source.format(stem)}" for source in _SOURCE_FILES]


def _outcome_and_message(case: ElementTree.Element) -> tuple[str, str]:
    # A `todo` test that fails is marked as both skipped and failed, and does not fail the run.
    for tag, outcome in (("skipped", SKIPPED), ("failure", FAILED), ("error", FAILED)):
        element = case.find(tag)
        if element is not None:
            return outcome, element.get("message") or element.text or element.get("type", "")
    return PASSED, ""
