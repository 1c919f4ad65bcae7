"""Follows tutorial.md as written, and renews its pictures: python docs/tutorial.py"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).with_suffix(".md")
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PICTURES = {
    "progress": "heat_sink/study-*/figures/progress-heat_sink.svg",
    "front": "heat_sink/figures/front.svg",
    "slices": "heat_sink/figures/slices-drop.svg",
    "parity": "models/figures/parity-*-drop.svg",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for language, file, text in BLOCK.findall(PAGE.read_text(encoding="utf-8")):
            if file:
                Path(folder, file).write_text(text, encoding="utf-8")
            elif program := {"sh": ["sh", "-e"], "python": [sys.executable]}.get(language):
                subprocess.run([*program, "-c", text], cwd=folder, check=True)
        for name, pattern in PICTURES.items():
            (source,) = Path(folder, "results").glob(pattern)
            shutil.copyfile(source, PAGE.with_suffix("") / f"{name}.svg")
