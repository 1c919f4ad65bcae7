"""Read results folders of format 1.

Their journals are as today's. Their manifest lists a problem's definition among its other facts.
"""

from dataclasses import fields
from typing import Any

from surrobench.storage.manifest import RecordedProblem


def upgraded_manifest(data: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a manifest, in the current format."""
    own = {each.name for each in fields(RecordedProblem)}
    problems = {
        label: {key: value for key, value in facts.items() if key in own}
        | {"definition": {key: value for key, value in facts.items() if key not in own}}
        for label, facts in data["problems"].items()
    }
    return data | {"problems": problems}
