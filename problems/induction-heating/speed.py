"""The CPU time of a simulation, and the time and memory of `pod` on 1.6 GB of snapshots."""

import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

import surrobench as sb

threadpool_limits(1)
rng = np.random.default_rng(0)

problem = sb.problem("induction-heating")
start = time.process_time()
problem.simulate(problem.decode(rng.random((5, 3))))
print(f"a simulation: {(time.process_time() - start) / 5:.2f} s of CPU")

X, snapshots = rng.random((200, 3)), np.empty((200, 1_000_000))
places = np.linspace(0, 1, snapshots.shape[1])
for row, (a, b, c) in zip(snapshots, X, strict=True):  # a sharp moving front needs every mode
    row[:] = (1 + b) * np.tanh(2000 * (places - a)) + c * places
pod = sb.surrogate("pod")
tracemalloc.start()
start = time.process_time()
pod.fit(X, snapshots)
seconds, extra = time.process_time() - start, tracemalloc.get_traced_memory()[1]
print(f"pod: {pod.modes_} modes in {seconds:.1f} s of CPU")
print(f"peak memory, the data included: {1 + extra / snapshots.nbytes:.2f} times the data")
