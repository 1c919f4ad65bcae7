"""What the gate found, as text and as JUnit XML."""

from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from surrobench.core.text import one_line

Status = Literal["ok", "improved", "failed"]


@dataclass(frozen=True)
class Finding:
    problem: str
    subject: str  # a method, or "outputs" for the problem itself
    status: Status
    text: str


@dataclass(frozen=True)
class Findings:
    """True if the gate passed."""

    name: str
    items: list[Finding]

    @property
    def failures(self) -> int:
        return sum(each.status == "failed" for each in self.items)

    def __bool__(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        lines = [
            one_line(f"{each.status:<9}{each.problem} / {each.subject}: {each.text}")
            for each in self.items
        ]
        count = len(self.items)
        verdict = f"Regression: {self.failures} of {count} checks failed."
        return "\n".join(
            [*lines, verdict if self.failures else f"Passed: all {count} checks hold."]
        )

    def junit(self) -> bytes:
        suites = ElementTree.Element("testsuites")
        counts = {"tests": str(len(self.items)), "failures": str(self.failures), "errors": "0"}
        suite = ElementTree.SubElement(suites, "testsuite", counts, name=one_line(self.name))
        for each in self.items:
            names = {"classname": one_line(each.problem), "name": one_line(each.subject)}
            case, text = ElementTree.SubElement(suite, "testcase", names), one_line(each.text)
            if each.status == "failed":
                ElementTree.SubElement(case, "failure", message=text).text = text
            else:
                ElementTree.SubElement(case, "system-out").text = text
        ElementTree.indent(suites)
        return bytes(ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True))
