"""SciPy's L-BFGS-B on gradplan's gradients, for a problem with real actions and no noise."""

import sys

import gradplan
import numpy as np
import scipy.optimize
from numpy.typing import NDArray


def optimise(model: gradplan.Model) -> float:
    """The best return that it finds within the actions' bounds."""
    assert model.horizon is not None
    simulator = gradplan.BatchSimulator(model, precision="f64")
    shape = (1, model.horizon, model.actions.size)

    def cost(actions: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        run = simulator.run(actions.reshape(shape), gradients=True)
        assert run.action_gradients is not None
        return -run.returns[0], -run.action_gradients.ravel()

    bounds = np.tile(model.action_bounds, (model.horizon, 1))
    return -float(
        scipy.optimize.minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", bounds=bounds).fun
    )


if __name__ == "__main__":
    print("return", optimise(gradplan.Model(*sys.argv[1:] or ["lqr"])))
