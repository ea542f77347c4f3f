"""Formats a board for CI systems, as JUnit XML or as GitHub's annotations."""

from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from gatedeck.domain.model.board import ACCEPTED_RISK, ERROR, RUNNING, SKIPPED, Board
from gatedeck.domain.text import literal


def _xml_text(text: str) -> str:
    return literal(text).replace("\ufffe", "").replace("\uffff", "")


def junit(board: Board, output: Mapping[str, str]) -> str:
    """Gives JUnit XML with one test case for each gate. `output` has the end of the log of each gate that failed."""
    suite = ElementTree.Element("testsuite", name="gatedeck")

    def case(group: str, name: str, verdict: str, message: str, seconds: float = 0) -> ElementTree.Element:
        element = ElementTree.SubElement(
            suite, "testcase", classname=_xml_text(group), name=_xml_text(name), time=str(seconds)
        )
        if not verdict:
            return element
        return ElementTree.SubElement(element, verdict, message=_xml_text(message))

    for status in board.gates:
        if not status.met(board.strict):
            verdict = "error" if status.state in (ERROR, RUNNING) else "failure"
        elif status.state in (ACCEPTED_RISK, SKIPPED):
            verdict = "skipped"
        else:
            verdict = ""
        seconds = status.run.get("seconds", 0)
        element = case(status.gate.owner, status.id, verdict, f"{status.state}: {status.reason}", seconds)
        # GitLab shows the text, and not the message.
        if verdict:
            element.text = _xml_text(f"{status.reason}\n\n{output.get(status.id, '')}".strip())
    for problem in board.errors:
        case("definitions", problem.place, "error", problem.message).text = _xml_text(str(problem))
    for attribute, tag in (("tests", "."), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suites, "unicode")}\n'


def _annotation(level: str, file: str, line: int | None, title: str, message: str) -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in literal(text))

    properties = {"file": file, "line": str(line or 1), "title": title}
    listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in properties.items())
    return f"::{level} {listed}::{escaped(message)}"


def github_annotations(board: Board, prefix: str) -> Iterator[str]:
    """Gives the annotations. `prefix` is the path from the top of the repository to the workspace."""
    # GitHub keeps 10 errors a step, and a broken definition can be the cause of the others.
    for problem in board.errors:
        yield _annotation("error", prefix + problem.file, problem.line, "gatedeck", problem.message)
    for status in board.gates:
        if not status.met(board.strict):
            level = "error"
        elif status.state == ACCEPTED_RISK or status.flaky:
            level = "warning"
        else:
            continue
        gate = status.gate
        yield _annotation(level, prefix + gate.file, gate.line, f"{gate.id}: {status.state}", status.reason)
