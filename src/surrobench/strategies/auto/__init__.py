"""The strategy `auto`. `strategy` chooses the kind of each step, and docs/auto.md says why.

start       the initial design
local_step  a step in a trust region round the best design, found by `region`
process     the model of one output that local steps use: `kernel`, `likelihood` and `tune`
polynomial  the model of an output that is exactly linear or quadratic
"""
