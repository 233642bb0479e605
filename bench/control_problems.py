"""Control problems that are written once, and read both as RDDL and by CasADi."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """`t` counts the steps taken, and `maths` has `sin`, `cos`, `exp` and `sqrt`."""

    t: Any
    state: Values
    action: Values
    maths: Any


@dataclass(frozen=True)
class ControlProblem:
    name: str
    horizon: int
    start: Mapping[str, float]
    bounds: Mapping[str, tuple[float, float]]
    dynamics: Callable[[Step], Values]
    cost: Callable[[Step], Any]
    # What must not be negative in any state after the first, and what the last state must equal.
    margins: Callable[[Values], Sequence[Any]] = lambda _: ()
    end: Mapping[str, float] = field(default_factory=dict)
    is_linear: bool = False


class Text:
    """An RDDL expression."""

    def __init__(self, value: object) -> None:
        self.text: str = f"{value:.12f}" if isinstance(value, int | float) else str(value)

    def __str__(self) -> str:
        return f"({self.text})"

    def __add__(self, other: object) -> "Text":
        return Text(f"{self} + {Text(other)}")

    def __sub__(self, other: object) -> "Text":
        return Text(f"{self} - {Text(other)}")

    def __mul__(self, other: object) -> "Text":
        return Text(f"{self} * {Text(other)}")

    def __truediv__(self, other: object) -> "Text":
        return Text(f"{self} / {Text(other)}")

    def __pow__(self, other: int) -> "Text":
        return Text(f"pow[{self}, {other}]")

    def __rsub__(self, other: object) -> "Text":
        return Text(other) - self

    __radd__ = __add__
    __rmul__ = __mul__


class RddlMaths:
    def __getattr__(self, name: str) -> Callable[[object], Text]:
        return lambda value: Text(f"{name}[{value}]")


def rddl(problem: ControlProblem) -> str:
    state = {name: Text(name) for name in problem.start}
    step = Step(Text("t"), state, {name: Text(name) for name in problem.bounds}, RddlMaths())
    fluents = [f"{name} : {{state-fluent, real, default = {x}}};" for name, x in problem.start.items()]
    fluents += [f"{name} : {{action-fluent, real, default = 0}};" for name in problem.bounds]
    cpfs = [f"{name}' = {value};" for name, value in problem.dynamics(step).items()]
    bounds = [f"{name} >= {low}; {name} <= {high};" for name, (low, high) in problem.bounds.items()]
    invariants = [f"{margin} >= 0;" for margin in problem.margins(state)]
    invariants += [f"(t == {problem.horizon}) => ({name} == {x});" for name, x in problem.end.items()]
    return f"""domain {problem.name} {{
  pvariables {{ t : {{state-fluent, int, default = 0}}; {" ".join(fluents)} }};
  cpfs {{ t' = t + 1; {" ".join(cpfs)} }};
  reward = -{problem.cost(step)};
  action-preconditions {{ {" ".join(bounds)} }};
  state-invariants {{ t >= 0; {" ".join(invariants)} }};
}}
instance {problem.name}_1 {{ domain = {problem.name}; horizon = {problem.horizon}; }}
"""


def convoy(step: Step) -> Values:
    x, dt = step.state, 0.1
    return {
        "gap": x["gap"] + dt * (3 * step.maths.sin(0.02 * step.t) - x["speed"]),
        "speed": x["speed"] + dt * x["force"],
        "force": x["force"] + dt * 2 * (step.action["pedal"] - x["force"]),
    }


def crane(step: Step) -> Values:
    x, push, m, dt = step.state, step.action["push"], step.maths, 0.05
    return {
        "place": x["place"] + dt * x["speed"],
        "speed": x["speed"] + dt * push,
        "sway": x["sway"] + dt * x["rate"],
        "rate": x["rate"] - dt * ((9.81 * m.sin(x["sway"]) + push * m.cos(x["sway"])) / 3 + 0.3 * x["rate"]),
    }


def reactor(step: Step) -> Values:
    x, dt = step.state, 0.02
    rate = 0.072 * (1 - x["yield"]) * step.maths.exp(x["heat"] / (1 + x["heat"] / 20))
    return {
        "yield": x["yield"] + dt * (rate - x["yield"]),
        "heat": x["heat"] + dt * (8 * rate - x["heat"] + 0.3 * (step.action["coolant"] - x["heat"])),
    }


def lander(step: Step) -> Values:
    x, u, m, dt = step.state, step.action, step.maths, 0.2
    return {
        "east": x["east"] + dt * x["drift"],
        "up": x["up"] + dt * x["climb"],
        "drift": x["drift"] + dt * u["thrust"] * m.sin(u["tilt"]),
        "climb": x["climb"] + dt * (u["thrust"] * m.cos(u["tilt"]) - 1.62),
    }


def rover(step: Step) -> Values:
    x, u, m, dt = step.state, step.action, step.maths, 0.1
    return {
        "east": x["east"] + dt * u["speed"] * m.cos(x["heading"]),
        "north": x["north"] + dt * u["speed"] * m.sin(x["heading"]),
        "heading": x["heading"] + dt * u["turn"],
    }


def tariff(step: Step) -> Any:
    return 30 + 12 * step.maths.sin(0.2618 * step.t) + 5 * step.maths.cos(0.9 * step.t)


PROBLEMS = [
    ControlProblem(
        "convoy",
        600,
        {"gap": 4, "speed": 0, "force": 0},
        {"pedal": (-0.6, 0.5)},
        convoy,
        lambda step: step.state["gap"] ** 2 + 0.1 * step.action["pedal"] ** 2,
        lambda x: [2.8 - x["speed"]],
    ),
    ControlProblem(
        "crane",
        160,
        {"place": 0, "speed": 0, "sway": 0, "rate": 0},
        {"push": (-2, 2)},
        crane,
        lambda s: (s.state["place"] - 8) ** 2 + 20 * s.state["sway"] ** 2 + 0.1 * s.action["push"] ** 2,
        lambda x: [0.25 - x["sway"], x["sway"] + 0.25],
    ),
    ControlProblem(
        "reactor",
        300,
        {"yield": 0.14, "heat": 0.89},
        {"coolant": (-5, 5)},
        reactor,
        lambda step: (step.state["heat"] - 2.75) ** 2 + 0.01 * step.action["coolant"] ** 2,
    ),
    ControlProblem(
        "lander",
        80,
        {"east": -40, "up": 60, "drift": 5, "climb": -4},
        {"thrust": (0, 4), "tilt": (-0.7, 0.7)},
        lander,
        lambda step: step.action["thrust"] ** 2 + step.action["tilt"] ** 2,
        end={"east": 0, "up": 0, "drift": 0, "climb": 0},
    ),
    ControlProblem(
        "rover",
        80,
        {"east": 0, "north": 0, "heading": 0},
        {"speed": (-1, 2), "turn": (-1.5, 1.5)},
        rover,
        lambda s: (s.state["east"] - 8) ** 2
        + (s.state["north"] - 2) ** 2
        + s.action["speed"] ** 2
        + s.action["turn"] ** 2,
        lambda x: [(x["east"] - 4) ** 2 + (x["north"] - 1.3) ** 2 - 1],
    ),
    ControlProblem(
        "boiler",
        168,
        {"tank": 40, "room": 20},
        {"charge": (0, 12), "draw": (0, 10)},
        lambda s: {
            "tank": 0.99 * s.state["tank"] + s.action["charge"] - s.action["draw"],
            "room": 0.9 * s.state["room"] + 0.5 + 0.4 * s.maths.sin(0.2618 * s.t) + 0.3 * s.action["draw"],
        },
        lambda step: tariff(step) * step.action["charge"],
        lambda x: [x["tank"], 80 - x["tank"], x["room"] - 19, 23 - x["room"]],
        is_linear=True,
    ),
    ControlProblem(
        "pumped",
        168,
        {"upper": 300, "lower": 200},
        {"pump": (0, 30), "turbine": (0, 40), "spill": (0, 20)},
        lambda s: {
            "upper": s.state["upper"] + 2 + s.action["pump"] - s.action["turbine"],
            "lower": s.state["lower"] - s.action["pump"] + s.action["turbine"] - s.action["spill"],
        },
        lambda step: tariff(step) * (step.action["pump"] / 0.85 - 0.9 * step.action["turbine"]),
        lambda x: [x["upper"] - 50, 500 - x["upper"], x["lower"] - 50, 400 - x["lower"]],
        end={"upper": 300},
        is_linear=True,
    ),
]
