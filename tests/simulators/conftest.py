import os
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from surrobench.simulators.file import load_problem_file
from surrobench.simulators.kept import kept_calls

ONE_VARIABLE = "\n[variables]\nx = { low = 0, high = 1 }\n[objectives]\ny = 'min'\n"


class Bench:
    """A folder with a problem file in it."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def file(self, keys, rest=ONE_VARIABLE):
        return self.write("problem.toml", keys + "\n" + rest)

    def shell(self, script, keys="", rest=ONE_VARIABLE):
        """A shell script that gets x as $1, the output file as $2 and this folder as $3."""
        self.write("solve.sh", 'echo "$1" >> "$3/calls.log"\n' + script)
        command = "command = ['sh', '{here}/solve.sh', '{x}', '{output}', '{here}']\n"
        return self.file(command + keys, rest)

    def function(self, body, keys="", rest=ONE_VARIABLE):
        lines = "".join(f"    {line}\n" for line in body.splitlines())
        self.write("model.py", f"import os, subprocess, sys, time\ndef simulate(x):\n{lines}")
        return self.file("function = 'model.py:simulate'\n" + keys, rest)

    def load(self, **options):
        return load_problem_file(self.folder / "problem.toml", **options)

    def simulate(self, *x, jobs=1, **options):
        problem = self.load(**options)
        with kept_calls(problem, self.results, jobs, ()) as lookup:
            return (lookup or problem).simulate({"x": np.array(x, dtype=float)})

    def lines(self, name="calls.log"):
        file = self.folder / name
        return file.read_text().split() if file.exists() else []

    def scratch(self):
        return list(self.results.glob("calls/*/surrobench-*"))

    def survivors(self):
        """Processes whose working folder is a call's."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.cwd().startswith(os.path.realpath(self.results)):
                    found.append(process)
        return found

    @staticmethod
    def eventually(condition):
        for _ in range(1200):
            if condition():
                return True
            time.sleep(0.05)
        return False


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
