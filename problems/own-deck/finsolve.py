"""A tapered cooling fin that convects and radiates, with the manners of an old Fortran code.

It solves (k t T′)′ = 2 h(T) (T − T∞) by finite volumes, iterating on the radiative part of h.
Usage: finsolve.py DECK
"""

import sys
from pathlib import Path

CELLS, STEFAN = 100, 5.670374e-8

lines = [line.split() for line in Path(sys.argv[1]).read_text().splitlines()]
card = {words[0]: float(words[1]) for words in lines if words and words[0] != "*"}
dx, ambient = card["LENGTH"] / CELLS, card["AMBIENT"]
faces = [card["THICKNESS"] * (1 - (1 - card["TAPER"]) * i / CELLS) for i in range(CELLS)]
resistances = [dx / (card["CONDUCTIVITY"] * t) for t in faces]
resistances[0] /= 2  # the first cell's centre is half a cell from the base

temperatures, heat = [card["BASE"]] * CELLS, 0.0
for iteration in range(1, 51):
    # From the tip inwards: the conductance to the air of all that lies beyond each face.
    beyond = [0.0] * (CELLS + 1)
    for i in reversed(range(CELLS)):
        T = temperatures[i]
        film = card["FILM"] + card["EMISSIVITY"] * STEFAN * (T**2 + ambient**2) * (T + ambient)
        beyond[i] = 1 / (resistances[i] + 1 / (2 * film * dx + beyond[i + 1]))
    excess = card["BASE"] - ambient
    last, heat = heat, beyond[0] * excess
    for i in range(CELLS):
        excess *= 1 - beyond[i] * resistances[i]
        temperatures[i] = ambient + excess
    print(f" ITERATION {iteration:3d}   HEAT = {heat:15.8E}".replace("E+", "D+"))
    if abs(heat - last) < 1e-9 * heat:
        break
else:
    sys.exit(" NO CONVERGENCE")

mass = card["DENSITY"] * card["LENGTH"] * card["THICKNESS"] * (1 + card["TAPER"]) / 2
Path("fin.out").write_text(f"MASS {mass:15.8E}\nTIP  {temperatures[-1]:15.8E}\n".replace("E", "D"))
