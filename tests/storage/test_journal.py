"""What is written to a journal is read back exactly."""

import tempfile
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from surrobench.storage.journal import open_journal, read_journal


@given(st.lists(st.floats() | st.integers(), min_size=20), st.text())
@example([float("nan"), -0.0, 5e-324, float("-inf"), 2**70, 1e22, 1.0], "")
@example([0.1], b"no file \xff".decode(errors="surrogateescape"))
def test_numbers_and_text_survive(numbers, text):
    with tempfile.TemporaryDirectory() as folder:
        with open_journal(Path(folder, "run.jsonl"), {}) as journal:
            journal.write({"type": "any", "numbers": numbers, "text": text})
        _, record = read_journal(journal.path)
    assert repr(record["numbers"]) == repr(numbers) and record["text"] == text
