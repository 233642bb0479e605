"""Fits a building's constants to logged temperatures, by gradients through the simulator.

The log is simulated here: thirty days of the `heating` example under random heating, read by noisy sensors.
"""

import gradplan
import numpy as np
import scipy.optimize
from numpy.typing import NDArray

ROOMS = ("hall", "library", "lab", "gym")
WALLS = ("hall,library", "hall,lab", "hall,gym", "library,lab")
UNKNOWN = [f"{name}({room})" for name in ("MASS", "LEAK") for room in ROOMS] + [f"WALL({w})" for w in WALLS]
DAYS = 30
SENSOR_ERROR = 0.005

Array = NDArray[np.float64]


def make_log(model: gradplan.Model) -> tuple[Array, dict[str, Array], Array]:
    """Each day's heating, its first temperatures, and the temperatures after each hour."""
    random = np.random.default_rng(0)
    heat = random.uniform(0, 3.5, (DAYS, 24, len(ROOMS)))
    starts = {"temperature": random.uniform(10, 20, (DAYS, len(ROOMS)))}
    run = gradplan.BatchSimulator(model, precision="f64").run(heat, starts, trajectories=True)
    assert run.states is not None
    temperatures = model.states.unflatten(run.states)["temperature"]
    return heat, starts, temperatures + random.normal(0, SENSOR_ERROR, temperatures.shape)


def fit(model: gradplan.Model, heat: Array, starts: dict[str, Array], logged: Array) -> dict[str, float]:
    simulator = gradplan.BatchSimulator(model, precision="f64")

    def loss(logarithms: Array) -> tuple[float, Array]:
        """The squared error, and its gradient. Logarithms keep the constants positive, and of one scale."""
        values = np.exp(logarithms)
        constants = dict(zip(UNKNOWN, values, strict=True))
        run = simulator.run(heat, starts, non_fluents=constants, trajectories=True)
        assert run.states is not None
        errors = model.states.unflatten(run.states)["temperature"] - logged
        seeds = {"temperature": 2 * errors}
        back = simulator.run(heat, starts, non_fluents=constants, state_seeds=seeds, gradients=True)
        assert back.non_fluent_gradients is not None
        return float(np.sum(errors**2)), back.non_fluent_gradients.sum(axis=0) * values

    guess = np.log([4.0 if name.startswith("MASS") else 0.05 for name in UNKNOWN])
    bounds = [(each - 3, each + 3) for each in guess]
    best = scipy.optimize.minimize(loss, guess, jac=True, method="L-BFGS-B", bounds=bounds)
    return dict(zip(UNKNOWN, np.exp(best.x).tolist(), strict=True))


if __name__ == "__main__":
    school = gradplan.Model("heating")
    for constant, fitted in fit(school, *make_log(school)).items():
        print(f"{constant:20} {fitted:.4f}, and truly {school.non_fluent(constant)}")
