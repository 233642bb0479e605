"""A planner as an agent of pyRDDLGym."""

import math
import re
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from pyRDDLGym.core.compiler.model import RDDLLiftedModel
from pyRDDLGym.core.debug.decompiler import RDDLDecompiler
from pyRDDLGym.core.policy import BaseAgent

from gradplan.layout import Flat
from gradplan.model import Model
from gradplan.options import Options
from gradplan.planner import Planner


def _instance_text(rddl: Any) -> str:
    """pyRDDLGym can write a model's domain, but not its instance."""

    def literal(value: Any) -> str:
        if isinstance(value, str):
            return "@" + value if rddl.object_to_type[value] in rddl.enum_types else value
        return str(value).lower()

    def assignments(fluents: Mapping[str, Any]) -> str:
        lines = []
        for name, values in fluents.items():
            for ground, value in rddl.ground_var_with_values(name, values):
                objects = ",".join(map(literal, rddl.parse_grounded(ground)[1]))
                if value != rddl.variable_defaults[name]:
                    lines.append(f"{name}{f'({objects})' if objects else ''} = {literal(value)};")
        return "\n".join(lines)

    def block(name: str, text: str) -> str:
        return f"{name} {{\n{text}\n}};\n" if text else ""

    types = {name: objects for name, objects in rddl.type_to_objects.items() if name not in rddl.enum_types}
    objects = "\n".join(f"{name}: {{{', '.join(objects)}}};" for name, objects in types.items())
    most = rddl.max_allowed_actions if math.isfinite(rddl.max_allowed_actions) else "pos-inf"
    return (
        f"non-fluents given {{ domain = {rddl.domain_name};\n{block('objects', objects)}"
        f"{block('non-fluents', assignments(rddl.non_fluents))}}}\n"
        f"instance {rddl.instance_name} {{ domain = {rddl.domain_name}; non-fluents = given;\n"
        f"{block('init-state', assignments(rddl.state_fluents))}"
        f"max-nondef-actions = {most}; horizon = {rddl.horizon}; discount = {rddl.discount}; }}\n"
    )


def _model_of(env: Any) -> Model:
    if isinstance(env.domain_text, RDDLLiftedModel):
        # The decompiler writes these two aggregations under names that are not RDDL.
        domain = re.sub(r"\b(min|max)imum_\{", r"\1_{", RDDLDecompiler().decompile_domain(env.model))
        return Model.parse(domain, _instance_text(env.model))
    return Model(*(file for file in (env.domain_text, env.instance_text) if file))


class Agent(BaseAgent):  # type: ignore[misc]
    """In the place of JaxPlan's controllers: `Agent(env, mode="online", time=0.05).evaluate(env)`."""

    def __init__(self, env: Any, **options: Unpack[Options]) -> None:
        env = env.unwrapped
        self.use_tensor_obs: bool = env.vectorized
        self.model = _model_of(env)
        options.setdefault("horizon", env.horizon)
        self.planner = Planner(self.model, **options)
        # A plan on a POMDP is followed blindly.
        self._is_blind = self.model.observations.size > 0 and self.planner.input is self.model.states
        self._default = self.model.actions.flatten({})
        self._step = 0

    def reset(self) -> None:
        self._step = 0

    def sample_action(self, state: Mapping[str, Any]) -> dict[str, Any]:
        # A POMDP's first observation is all None.
        is_seen = not self._is_blind and (self._step > 0 or self.planner.input is self.model.states)
        action = self.planner.act(self._step, self.planner.input.flatten(state if is_seen else {}))
        self._step += 1
        return self.model.actions.unflatten(action) if self.use_tensor_obs else self._grounded(action)

    def _grounded(self, action: Flat) -> dict[str, Any]:
        """Only what is not the default, since pyRDDLGym spends time on each entry."""
        layout = self.model.actions
        grounded = {}
        for index in np.flatnonzero(action != self._default):
            name, _, objects = layout.names[index].replace("@", "").removesuffix(")").partition("(")
            fluent = layout.fluents[name]
            value = fluent.dtype(action[index]).item()
            key = RDDLLiftedModel.ground_var(name, objects.split(",") if objects else [])
            grounded[key] = fluent.values[value].removeprefix("@") if fluent.values else value
        return grounded
