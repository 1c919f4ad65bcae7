"""How early is compressor surge detected: by SVDD on spectral lines, or by the signal's variance?

Both detectors score windows of the outlet pressure, and raise an alarm when five scores in a row
pass a threshold. Each threshold is set on steady running to give the same rate of false alarms.
The simulated signal is the Moore-Greitzer model with B = 1, flow φ, pressure rise ψ, throttle g:

    dφ = (ψc(φ) − ψ) dτ + 0.002 dW,    dψ = (φ − g √ψ) dτ.
"""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import brentq
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Generator
from surrobench.tabular.export import to_csv
from surrobench.tabular.reader import read_table
from surrobench.tabular.records import column_named
from surrobench.tabular.values import numbers

WINDOW, HOP, LINES, IN_A_ROW, TRAINING = 64, 16, 10, 5, 400
STEP, STEPS_A_SAMPLE, SAMPLE_SECONDS = 0.05, 10, 0.002
STEADY_THROTTLE, LAST_THROTTLE, RAMP_SAMPLES, WARM_UP, SURGE_FLOW = 0.70, 0.45, 2000, 200, 0.25

Detector = Callable[[Array], Array]  # (windows, WINDOW) -> a score each; high is unusual


@dataclass(frozen=True)
class Signals:
    """Pressures, a row a record. The three steady sets are disjoint."""

    training: Array  # a row a window
    calibration: Array
    check: Array
    ramps: Array
    surge: Array  # the sample at which each ramp surges
    sample_seconds: float


def characteristic(flow: Array) -> Array:
    v = 4 * flow - 1
    return 0.3 + 0.18 * (1 + 1.5 * v - 0.5 * v**3)


def simulate(throttle: Array, records: int, rng: Generator) -> tuple[Array, Array]:
    """(measured ψ, φ), each (records, samples), for a throttle setting at each sample."""
    rest = brentq(lambda flow: flow - throttle[0] * np.sqrt(characteristic(flow)), 0.3, 0.7)
    flow = np.full(records, rest)
    rise, kept = characteristic(flow), []
    for g in np.r_[np.full(WARM_UP, throttle[0]), throttle]:
        for kick in rng.normal(0, 0.002 * math.sqrt(STEP), (STEPS_A_SAMPLE, records)):
            flow = flow + STEP * (characteristic(flow) - rise) + kick
            rise = rise + STEP * (flow - g * np.sqrt(np.maximum(rise, 0)))
        kept.append((rise, flow))
    rises, flows = np.transpose(kept[WARM_UP:], (1, 2, 0))
    return rises + rng.normal(0, 1e-4, rises.shape), flows


def simulated(ramps: int, rng: Generator) -> Signals:
    training, _ = simulate(np.full(WINDOW, STEADY_THROTTLE), TRAINING, rng)
    steady, _ = simulate(np.full(1024, STEADY_THROTTLE), 800, rng)
    closing, flows = simulate(np.linspace(STEADY_THROTTLE, LAST_THROTTLE, RAMP_SAMPLES), ramps, rng)
    surge = np.argmax(flows < SURGE_FLOW, axis=1)
    return Signals(training, steady[:400], steady[400:], closing, surge, SAMPLE_SECONDS)


def measured(steady: Array, run: Array, hertz: float, surge_seconds: float) -> Signals:
    """The user's records. Thirds of the steady one train, calibrate and check the detectors."""
    if len(steady) < (least := 3 * 50 * WINDOW):
        raise InputError(f"the steady record has {len(steady):,} samples, and needs {least:,}")
    if not WINDOW + (IN_A_ROW - 1) * HOP <= surge_seconds * hertz <= len(run):
        raise InputError("--surge-at must lie within the run, and at least 128 samples into it")
    first, second, third = np.array_split(steady, 3)
    training = sliding_window_view(first, WINDOW)[:: max(len(first) // TRAINING, HOP)]
    surge = np.array([round(surge_seconds * hertz)])
    return Signals(training, second[None], third[None], run[None], surge, 1 / hertz)


def spectral_lines(windows: Array) -> Array:
    centred = windows - windows.mean(axis=1, keepdims=True)
    return np.log(np.abs(np.fft.rfft(centred * np.hanning(WINDOW))[:, 1 : LINES + 1]) + 1e-300)


def svdd(training: Array) -> Detector:
    """With a Gaussian kernel, the smallest enclosing sphere is the one-class SVM's boundary."""
    model = make_pipeline(StandardScaler(), OneClassSVM(nu=0.01, gamma=0.02))
    model.fit(spectral_lines(training))
    return lambda windows: -model.decision_function(spectral_lines(windows))


def variance(training: Array) -> Detector:
    return lambda windows: windows.var(axis=1)


def sustained(detector: Detector, records: Array) -> Array:
    """The least of each run of consecutive scores: an alarm is where this passes the threshold."""
    windows = sliding_window_view(records, WINDOW, axis=1)[:, ::HOP]
    scores = detector(windows.reshape(-1, WINDOW)).reshape(len(records), -1)
    return sliding_window_view(scores, IN_A_ROW, axis=1).min(axis=2)


def warnings_of(detector: Detector, signals: Signals, rate: float) -> tuple[float, Array]:
    """(the false-alarm rate on unseen steady data, each ramp's warning time; 0 if it is missed)."""
    threshold = np.quantile(sustained(detector, signals.calibration), 1 - rate, method="higher")
    alarms = sustained(detector, signals.ramps) > threshold
    raised = (alarms.argmax(axis=1) + IN_A_ROW - 1) * HOP + WINDOW  # when its last sample is in
    lead = np.where(alarms.any(axis=1), np.maximum(signals.surge - raised, 0), 0)
    false = np.mean(sustained(detector, signals.check) > threshold)
    return float(false), lead * signals.sample_seconds


def compare(signals: Signals, rate: float) -> pd.DataFrame:
    rows = []
    for make in (svdd, variance):
        false, lead = warnings_of(make(signals.training), signals, rate)
        rows.append({
            "detector": make.__name__, "false_alarms": false, "median_warning_s": np.median(lead),
            "least_s": lead.min(), "most_s": lead.max(), "missed": np.sum(lead == 0),
        })  # fmt: skip
    return pd.DataFrame(rows).round(5)


def read_signal(path: str, column: str) -> Array:
    table = read_table(path)
    try:
        values = numbers(table[column_named(table, column)])
        if not (finite := np.isfinite(values)).all():
            raise InputError(f"row {table.index[finite.argmin()]}: the pressure is missing")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return values


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--false-alarms", type=float, default=0.01, help="share of steady windows")
    parser.add_argument("--ramps", type=int, default=100, help="how many to simulate, up to 1000")
    parser.add_argument("--seed", type=int, default=0)
    own = parser.add_argument_group("your own signal (give all five)")
    own.add_argument("--steady", help="a table recorded far from surge")
    own.add_argument("--run", help="a table recorded on the way into surge")
    own.add_argument("--column", help="the pressure's column in both")
    own.add_argument("--hertz", type=float, help="the sampling rate")
    own.add_argument("--surge-at", type=float, help="seconds from the start of the run")
    given = parser.parse_args(words)
    mine = [given.steady, given.run, given.column, given.hertz, given.surge_at]
    if not (0 < given.false_alarms < 1 and 1 <= given.ramps <= 1000 and given.seed >= 0):
        parser.error("--false-alarms is between 0 and 1, --ramps from 1 to 1000, --seed 0 or more")
    if any(mine) and not (all(mine) and given.hertz > 0):
        parser.error("your own signal needs --steady, --run, --column, --hertz and --surge-at")
    try:
        if any(mine):
            records = (read_signal(path, given.column) for path in (given.steady, given.run))
            signals = measured(*records, given.hertz, given.surge_at)
        else:
            signals = simulated(given.ramps, np.random.default_rng(given.seed))
    except InputError as error:
        parser.error(str(error))
    if signals.calibration.size / HOP * given.false_alarms < 3:
        print("The steady record is too short to set so low a false-alarm rate.", file=sys.stderr)
    print(to_csv(compare(signals, given.false_alarms)), end="")


if __name__ == "__main__":
    main()
