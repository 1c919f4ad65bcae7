"""A cantilever of two flanges and some webs, under a load at its tip. Units: N, mm, MPa, kg.

Usage: simulate.py INPUT.json OUTPUT.json
"""

import json
import sys
from pathlib import Path

LOAD = 2000
MATERIALS = {  # Young's modulus, allowed stress, density
    "steel": (210e3, 235, 7.85e-6),
    "aluminium": (70e3, 160, 2.70e-6),
    "titanium": (114e3, 550, 4.43e-6),
}


def simulate(height, wall, webs, width, material, length):
    modulus, allowed, density = MATERIALS[material]
    hollow_width, hollow_height = width - webs * wall, height - 2 * wall
    if hollow_width <= 0:
        sys.exit("the webs overlap")  # a status other than 0 fails this design, not the study
    inertia = (width * height**3 - hollow_width * hollow_height**3) / 12
    bending = LOAD * length * height / (2 * inertia)
    buckling = 3.6 * modulus * (wall * max(webs - 1, 0.65) / width) ** 2  # of the flange
    return {
        "mass": density * length * (width * height - hollow_width * hollow_height),
        "utilisation": bending / min(allowed, buckling),
        "deflection": LOAD * length**3 / (3 * modulus * inertia),
    }


if __name__ == "__main__":
    design = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps(simulate(**design)))
