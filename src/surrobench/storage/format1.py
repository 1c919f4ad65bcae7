"""Read results folders of format 1.

Their manifest lists a problem's definition among its other facts. A solver's successes are files
`calls/<name>/<design>.json`, beside `seconds.txt`, which lists how long each took. Failures, noisy
readings and the calls of a batched function are only in the journals.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from surrobench.core.hashing import digest, object_digest
from surrobench.storage.calls import Call, key_of
from surrobench.storage.journal import Record, read_journal
from surrobench.storage.manifest import RecordedProblem

KEPT_MANIFEST = "manifest-format-1.json"
_ANALYSES = {"sensitivity.csv": b",first,first_low,", "reliability.csv": b",probability,low,"}
_MARKS = _ANALYSES | {
    "report.html": b"surrobench</title>",
    "runs.csv": b",status,",
    "summary.csv": b",method,measure,median,",
    "evaluations.csv": b",evaluation,failure,",
}
# These were named by hashes of the package's source.
_BUILT_IN = {
    "induction-heating": "8a0bec86e21fcfc26064af1c",
    "induction-hardening": "068bb03250b7e1d6e6523a4f",
}


def upgraded(data: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a manifest, in the current format."""
    own = {each.name for each in fields(RecordedProblem)}
    problems = {
        label: {key: value for key, value in facts.items() if key in own}
        | {"definition": {key: value for key, value in facts.items() if key not in own}}
        for label, facts in data["problems"].items()
    }
    return data | {"problems": problems}


def _manifest(folder: Path) -> dict[str, Any] | None:
    for file in (folder / KEPT_MANIFEST, folder / "manifest.json"):
        if file.exists() and (text := file.read_bytes()).startswith(b'{"format": 1,'):
            return dict(json.loads(text))
    return None


def keep_manifest(folder: Path) -> None:
    """Before it is replaced, since it tells whose calls the journals hold."""
    if not (folder / KEPT_MANIFEST).exists() and (manifest := _manifest(folder)):
        (folder / KEPT_MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


def report_files(folder: Path, listed: list[str]) -> Iterator[str]:
    """The report's files. It `listed` its tables and figures; the rest show by their start."""
    yield from (name for name in listed if (folder / name).is_file())
    marked = {name for name, mark in _MARKS.items() if mark in _start(folder / name)}
    yield from marked - set(_ANALYSES) if _manifest(folder) else ()
    for name in marked & set(_ANALYSES):
        files = ((folder / name).with_suffix(each) for each in (".csv", ".svg", ".pdf"))
        yield from (file.name for file in files if file.is_file())


def _start(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as stream:
        return stream.read(1000)


def solver_calls(folder: Path, label: str, identity: str, call: Any, noisy: bool) -> Iterator[Call]:
    """All that was paid to a `CallSolver` with these fields, for the problem `label`."""
    name = _BUILT_IN.get(identity.partition(" ")[0]) or digest(
        identity or object_digest(call), noisy
    )
    if not (durations := folder / "calls" / name / "seconds.txt").exists():
        return
    for file in sorted(durations.parent.glob("*.json")) * (not noisy):
        try:
            kept = json.loads(file.read_bytes())
        except ValueError:
            continue
        arrays = file.with_suffix(".npz").relative_to(folder).as_posix() if kept["arrays"] else ""
        facts = {key: kept[key] for key in ("design", "outputs", "seconds", "folder")}
        yield Call(**facts, arrays=arrays, array_names=kept["arrays"])
    manifest, known = _manifest(folder), set(durations.read_text().split())
    listed = bool(manifest and label in manifest["problems"])
    for calls in _journals(folder, label, manifest if listed else None):
        # A journal does not name its solver, but the durations of its successes tell.
        timed = {str(round(c.seconds * 1e6)) for c in calls if c.seconds and not c.failure}
        if timed <= known and (timed or listed):
            yield from (each for each in calls if noisy or each.failure)


def function_calls(folder: Path, label: str, code: str, identity: str) -> Iterator[Call]:
    """All that was paid to a batched function, if its `code` and `identity` are still the same."""
    if not (manifest := _manifest(folder)) or not (facts := manifest["problems"].get(label)):
        return
    written = [
        "(" + ", ".join(_written(kind, each) for each in listed) + "," * (len(listed) == 1) + ")"
        for kind, listed in (("Variable", facts["variables"]), ("Output", facts["outputs"]))
    ]
    parts = (code, *map(_Verbatim, written), facts["noisy"], facts["noise"], identity)
    if digest(*parts) == facts["fingerprint"]:
        for calls in _journals(folder, label, manifest):
            yield from calls


class _Verbatim(str):
    __repr__ = str.__str__


def _written(kind: str, facts: dict[str, Any]) -> str:
    """As Python wrote the dataclass then."""
    values = {k: tuple(v) if isinstance(v, list) else v for k, v in facts.items()}
    return f"{kind}({', '.join(f'{key}={value!r}' for key, value in values.items())})"


def _journals(folder: Path, label: str, manifest: dict[str, Any] | None) -> Iterator[list[Call]]:
    """The calls of each run of the problem: of those in `manifest`, or else of all."""
    keys = manifest and {run["key"] for run in manifest["runs"]}
    for file in sorted(folder.glob("runs/*.jsonl")):
        start, *records = (read_journal(file) if keys is None or file.stem in keys else []) or [{}]
        if start and "versions" not in start and start["labels"]["problem"] == label:
            names = manifest and [v["name"] for v in manifest["problems"][label]["variables"]]
            calls = list(_calls(start["labels"], records, names or []))
            if any(not each.failure for each in calls):  # else the solver was out of order
                yield calls


def _calls(labels: dict[str, Any], records: list[Record], variables: list[str]) -> Iterator[Call]:
    visits: Counter[Any] = Counter()
    for record in (each for each in records if each["type"] == "evaluations"):
        if "columns" in record:  # of an accuracy study
            columns, visits = dict(record["columns"]), Counter()
            stream = ["test"] if record["role"] == "test" else ["training", labels["seed"]]
            record = {"failure": columns.pop("failure"), "outputs": columns}
            record["designs"] = {name: columns.pop(name) for name in variables}
        else:
            stream = [labels["method"], labels["seed"]]
        for i, failure in enumerate(record["failure"]):
            design, outputs = (
                {k: v[i] for k, v in record[p].items()} for p in ("designs", "outputs")
            )
            seconds = record["call_seconds"][i] if "call_seconds" in record else 0.0
            folder = record["call_folder"][i] if "call_folder" in record else ""
            draw = (*stream, visits[key_of(design)])
            visits[key_of(design)] += 1
            yield Call(design, {} if failure else outputs, failure, seconds, folder, draw)
