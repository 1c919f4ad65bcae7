"""Rules among the variables: known beforehand, so that no call breaks one.

`parse` reads them as arithmetic, and `cube` evaluates them in the unit cube. `region` is the legal
part of that cube, which it reaches by `projection` and fills by `sampling`.
"""
