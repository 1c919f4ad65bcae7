"""The strategy `auto`. `strategy` chooses the kind of each step, and docs/auto.md says why.

start           the initial design
local_step      one objective: a step in a trust `region` round the best design
match_step      one objective that is a match: a local step on models of its residuals
exploring_step  one objective: a global step, once local ones converge
front_step      several objectives
levels          with fidelity levels: which one to call, by `corrected` models of a cheap one
outputs         the model of each output: an exact `polynomial`, or a local `process`
process         a Gaussian process with a learnt metric: `kernel`, `likelihood` and `tune`
"""
