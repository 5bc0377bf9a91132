"""The validation report as JUnit XML: a test case for each file, and one for the dataset."""

from xml.etree import ElementTree

from tfr_cli.errors import ProblemLog
from tfr_cli.operations.validate.report import Report
from tfr_cli.render.text import safe


def junit(report: Report) -> bytes:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="tfr validate")
    for file in report.files:
        _add_case(suite, file.path, file.problems, report)
    _add_case(suite, "dataset", report.problems, report)
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        element.set("failures", str(len(suite.findall("testcase/failure"))))
        element.set("errors", str(len(suite.findall("testcase/error"))))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add_case(suite: ElementTree.Element, name: str, log: ProblemLog, report: Report) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname="tfr.validate", name=_text(name))
    lines = []
    for problem, _ in log:
        times = f" ({problem.repeats:,} times)" if problem.repeats > 1 else ""
        lines.append(_text(f"{problem.severity} {problem.code}: {problem}{times}. {problem.hint}"))
    if failure := next((problem for problem, _ in log if report.fails(problem)), None):
        tag = "error" if failure.code == "unreadable" else "failure"
        detail = ElementTree.SubElement(case, tag, type=failure.code, message=_text(str(failure)))
        detail.text = "\n".join(lines)
    elif lines:
        ElementTree.SubElement(case, "system-out").text = "\n".join(lines)


def _text(text: str) -> str:
    """XML 1.0 cannot hold control characters or these two, even as references."""
    return safe(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
