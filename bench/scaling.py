#!/usr/bin/env python3
"""Measure what ten times the horizon, the batch or the objects of a sparse network costs.

Time is one epoch in steady state, and a whole run of `gradplan plan`. Memory is that run's peak
on the host. Kernels are cached first, so the compiler is in neither. --only picks what grows.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import common

DOMAIN = """domain canals {
  types { basin : object; };
  pvariables {
    CANAL(basin, basin) : { non-fluent, bool, default = false };
    level(basin) : { state-fluent, real, default = 30 };
    outflow(basin) : { interm-fluent, real };
    gate(basin) : { action-fluent, real, default = 0 };
  };
  cpfs {
    outflow(?b) = min[gate(?b), level(?b)];
    level'(?b) = max[0, level(?b) + Normal(0, 1) - outflow(?b)
                        + 0.3 * sum_{?a : basin} [CANAL(?a, ?b) * outflow(?a)]];
  };
  reward = -sum_{?b : basin} abs[level'(?b) - 20];
  action-preconditions { forall_{?b : basin} [gate(?b) >= 0 ^ gate(?b) <= 10]; };
}
"""


def network(objects: int, horizon: int) -> Iterator[str]:
    """Three canals leave each basin."""
    yield DOMAIN
    yield f"instance delta {{ domain = canals; horizon = {horizon};\n"
    basins = ", ".join(f"b{basin}" for basin in range(objects))
    yield f"objects {{ basin : {{{basins}}}; }};\nnon-fluents {{\n"
    for basin in range(objects):
        for target in sorted({(basin + 1) % objects, (3 * basin + 2) % objects, (7 * basin + 5) % objects}):
            yield f"CANAL(b{basin}, b{target});\n"
    yield "}; }\n"


def measure(args: argparse.Namespace, objects: int, horizon: int, batch: int) -> list[float]:
    """Milliseconds an epoch, and seconds and megabytes for the whole run."""
    with tempfile.TemporaryDirectory() as folder:
        problem = common.Problem("canals", (Path(folder) / "canals.rddl",))
        problem.files[0].write_text("".join(network(objects, horizon)))
        options = ["--device", args.device, "-b", batch]
        profile = common.run(common.gradplan_command(args, "profile", problem, *options, "--quick")).document
        plan = common.gradplan_command(args, "plan", problem, *options, "-e", args.epochs, "--episodes", 1)
        common.run(plan)
        run = common.run(plan)
        megabytes = common.peak_megabytes(plan)
    return [1000 * profile["devices"][args.device]["epoch_seconds"]["median"], run.seconds, megabytes]


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--objects", type=int, default=100)
    parser.add_argument("--horizon", type=int, default=100)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=100)
    args = parser.parse_args()
    base = {"objects": args.objects, "horizon": args.horizon, "batch": args.batch}
    table = common.Table(args.out, *base, "epoch ms", "run s", "peak MB", "x epoch", "x run", "x memory")
    first = measure(args, **base)
    table.row(*base.values(), *first)
    for grown in base:
        if common.is_selected(args, grown):
            sizes = {**base, grown: 10 * base[grown]}
            costs = measure(args, **sizes)
            table.row(*sizes.values(), *costs, *(f"{a / b:.1f}" for a, b in zip(costs, first, strict=True)))


if __name__ == "__main__":
    main()
