import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import surrobench as sb
from surrobench.problems.aerofoil.panels import panel_flow
from surrobench.problems.aerofoil.two_parameter import half_thickness


def karman_trefftz(panels, alpha=5.0, edge_angle=10.0):
    """Nodes, and the exact Cp between them and CL, by conformal mapping of a circle."""
    k, alpha = 2 - edge_angle / 180, np.radians(alpha)
    theta = np.linspace(0, -2 * np.pi, 2 * panels + 1)
    zeta = -0.1 + 1.1 * np.exp(1j * theta)
    r = ((zeta - 1) / (zeta + 1)) ** k
    z = k * (1 + r) / (1 - r)
    chord, (theta, zeta, r) = np.ptp(z.real), (each[1::2] for each in (theta, zeta, r))
    stretch = 4 * k**2 * r / ((1 - r) ** 2 * (zeta**2 - 1))
    speed = 2 * np.abs((np.sin(theta - alpha) + np.sin(alpha)) / stretch)
    return (z[::2] - z.real.min()) / chord, 1 - speed**2, 8 * np.pi * 1.1 * np.sin(alpha) / chord


def test_the_panel_method_converges_to_the_exact_flow_at_second_order():
    errors = []
    for panels in (80, 160, 320):
        nodes, exact_pressure, exact_lift = karman_trefftz(panels)
        pressure, lift = panel_flow(nodes, 5.0)
        clear_of_edge = (nodes[1:] + nodes[:-1]).real / 2 < 0.98
        errors.append([abs(pressure - exact_pressure)[clear_of_edge].max(), abs(lift - exact_lift)])
    assert exact_lift == pytest.approx(0.613738, abs=1e-6)
    assert (np.array(errors[-1]) < [0.005, 3e-5]).all()
    assert np.divide(errors[:-1], errors[1:]) == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize("m", [0.15, 0.3, 0.4])
def test_the_section_is_thickest_at_m(m):
    x = np.linspace(0, 1, 1001)
    y = half_thickness(x, m, 0.2)
    assert (x[y.argmax()], y.max(), y[0], y[-1]) == pytest.approx((m, 0.1, 0, 0))


def test_worked_values():
    expected = pd.DataFrame(
        [
            (0.16, 0.14, 0.137890, 0.365690, 0.615179, 0.957367),
            (0.22, 0.24, 0.239504, 0.260186, 0.661379, 0.418198),
            (0.30, 0.20, 0.198373, 0.191324, 0.641491, 0.472390),
            (0.38157, 0.25809, 0.244232, 0.067355, 0.670806, 0.039091),
        ],
        columns=["m", "T", "thickness", "pressure_error", "lift", "J"],
    )
    found = sb.problem("two-parameter-airfoil").evaluate(expected[["m", "T"]])
    np.testing.assert_allclose(found[expected.columns], expected, atol=1e-5, rtol=0)


def test_a_local_search_ends_at_the_stated_optimum():
    problem = sb.problem("two-parameter-airfoil")
    found = minimize(
        lambda x: problem.simulate({"m": x[:1], "T": x[1:]}).outputs["J"][0],
        [0.37, 0.25], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12},
    )  # fmt: skip
    assert found.fun == pytest.approx(problem.optimum, abs=1e-11)
