#!/usr/bin/env python3
"""Play an agent inside the pip-installed pyRDDLGym, for online.py, and print its returns as JSON.

The agent is a command that speaks the protocol of `gradplan act`.
"""

import argparse
import contextlib
import json
import subprocess
import sys
from typing import IO, Any

import pyRDDLGym
from pyRDDLGym.core.debug.exception import RDDLInvalidActionError


class Agent:
    """Translates between pyRDDLGym's ground names, such as f___a__b, and gradplan's f(a,@b)."""

    def __init__(self, model: Any, requests: IO[str], answers: IO[str]) -> None:
        self._model = model
        self._requests = requests
        self._answers = answers
        self._names = {
            ground: self._rename(ground)
            for fluent in (*model.state_fluents, *model.action_fluents, *model.observ_fluents)
            for ground in model.variable_groundings[fluent]
        }
        self._grounds = {name: ground for ground, name in self._names.items()}

    def _literal(self, name: str, type_name: str) -> str:
        return f"@{name}" if type_name in self._model.enum_types else name

    def _rename(self, ground: str) -> str:
        fluent, objects = self._model.parse_grounded(ground)
        arguments = ",".join(map(self._literal, objects, self._model.variable_params[fluent]))
        return f"{fluent}({arguments})" if arguments else str(fluent)

    def _encode(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._model.object_to_index[value]
        return value.item() if hasattr(value, "item") else value

    def act(self, step: int, state: dict[str, Any]) -> dict[str, Any]:
        # A POMDP's first observation is all None.
        values = {
            self._names[name]: self._encode(value) for name, value in state.items() if value is not None
        }
        key = "observation" if self._model.observ_fluents else "state"
        print(json.dumps({"step": step, key: values}), file=self._requests, flush=True)
        answer = self._answers.readline()
        if not answer:
            raise BrokenPipeError
        return {
            self._grounds[name]: value.lstrip("@") if isinstance(value, str) else value
            for name, value in json.loads(answer)["action"].items()
        }


def play(env: Any, agent: Agent, seed: int) -> tuple[float, int]:
    """An episode's discounted return, and its illegal actions."""
    state, _ = env.reset(seed=seed)
    total, illegal = 0.0, 0
    for step in range(env.horizon):
        if env.done:
            break
        action = agent.act(step, state)
        try:
            prepared = env.sampler.prepare_actions_for_sim(action)
            env.sampler.check_default_action_count(prepared, env.enforce_count_non_bool)
            illegal += not env.sampler.check_action_preconditions(prepared, silent=True)
        except RDDLInvalidActionError:
            # pyRDDLGym will not simulate it, so the step is lost.
            illegal += 1
            action = {}
        state, reward, *_ = env.step(action)
        total += env.discount**step * float(reward)
    return total, illegal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domain")
    parser.add_argument("instance")
    parser.add_argument("episodes", type=int)
    parser.add_argument("agent", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    pipe = subprocess.PIPE
    with contextlib.redirect_stdout(sys.stderr):
        env = pyRDDLGym.RDDLEnv(args.domain, args.instance)
        with subprocess.Popen(args.agent, stdin=pipe, stdout=pipe, text=True) as process:
            assert process.stdin and process.stdout
            agent = Agent(env.model, process.stdin, process.stdout)
            try:
                episodes = [play(env, agent, seed) for seed in range(args.episodes)]
            except BrokenPipeError:
                sys.exit(process.wait() or 1)
    returns, illegal = zip(*episodes, strict=True)
    print(json.dumps({"returns": returns, "illegal": sum(illegal)}))


if __name__ == "__main__":
    main()
