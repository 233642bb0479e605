#!/usr/bin/env python3
"""Time an epoch of a system whose states all act on each other, and give the rate of its matrix products.

A step multiplies the states by a dense matrix, and its gradient by the transpose. The rate counts only
those two products, over the whole epoch's time.
"""

import random
import tempfile
from pathlib import Path

import common
from common import Problem

HORIZON = 50


def dense_system(states: int) -> str:
    draws = random.Random(states)
    names = [f"o{number}" for number in range(states)]
    entries = " ".join(
        f"A({i}, {j}) = {draws.gauss(0, 0.9 / states**0.5):.5f};" for i in names for j in names
    )
    return f"""
        domain dense {{
          types {{ part : object; }};
          pvariables {{
            A(part, part) : {{ non-fluent, real, default = 0 }};
            x(part) : {{ state-fluent, real, default = 1 }};
            u(part) : {{ action-fluent, real, default = 0 }};
          }};
          cpfs {{ x'(?i) = tanh[sum_{{?j : part}} [A(?i, ?j) * x(?j)]] + u(?i); }};
          reward = -sum_{{?i : part}} [pow[x'(?i) - 0.5, 2] + pow[u(?i), 2]];
          action-preconditions {{ forall_{{?i : part}} [u(?i) >= -1 ^ u(?i) <= 1]; }};
        }}
        non-fluents matrix {{
          domain = dense; objects {{ part : {{ {", ".join(names)} }}; }}; non-fluents {{ {entries} }};
        }}
        instance start {{
          domain = dense; non-fluents = matrix; max-nondef-actions = pos-inf;
          horizon = {HORIZON}; discount = 1;
        }}"""


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--states", type=int, nargs="+", default=[16, 64, 256])
    parser.add_argument("--batch", type=int, default=4096)
    args = parser.parse_args()
    table = common.Table(args.out, "states", "epoch ms", "GF/s", "mapping")
    with tempfile.TemporaryDirectory() as folder:
        for states in args.states:
            file = Path(folder, "dense.rddl")
            file.write_text(dense_system(states))
            options = ["--quick", "--device", args.device, "-b", args.batch]
            run = common.run(common.gradplan_command(args, "profile", Problem("dense", (file,)), *options))
            device = run.document["devices"][args.device]
            seconds = device["epoch_seconds"]["median"]
            rate = 4 * states**2 * HORIZON * args.batch / seconds / 1e9
            table.row(states, 1000 * seconds, rate, device["mapping"])


if __name__ == "__main__":
    main()
