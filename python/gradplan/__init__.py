"""A planner that compiles RDDL to fused CPU and GPU kernels. docs/python.md is its manual."""

import importlib
from typing import TYPE_CHECKING, Any

from gradplan.errors import Error, InfeasibleError, InputError, PlanningWarning, ResourceError, UsageError
from gradplan.layout import Layout
from gradplan.model import Model
from gradplan.planner import Planner, Policy
from gradplan.planning import Result, plan, plan_many
from gradplan.profiling import Profile, profile
from gradplan.results import Evaluation, ExpectedPlan, Progress, Statistics, Trajectory
from gradplan.rollouts import BatchSimulator, Relaxation, Rollouts

if TYPE_CHECKING:
    from gradplan.agent import Agent as Agent
    from gradplan.envs import Env as Env
    from gradplan.envs import VectorEnv as VectorEnv

__all__ = [
    "BatchSimulator",
    "Error",
    "Evaluation",
    "ExpectedPlan",
    "InfeasibleError",
    "InputError",
    "Layout",
    "Model",
    "Planner",
    "PlanningWarning",
    "Policy",
    "Profile",
    "Progress",
    "Relaxation",
    "ResourceError",
    "Result",
    "Rollouts",
    "Statistics",
    "Trajectory",
    "UsageError",
    "plan",
    "plan_many",
    "profile",
]

# These need pyRDDLGym or Gymnasium, which are slow to import and may be absent.
_LAZY = {"Agent": "agent", "Env": "envs", "VectorEnv": "envs"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'gradplan' has no attribute '{name}'")
    return getattr(importlib.import_module(f"gradplan.{_LAZY[name]}"), name)
