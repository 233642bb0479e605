#!/usr/bin/env python3
"""Time one epoch of gradplan and of JaxPlan side by side, and print the ratios.

An epoch is RMSProp in f32 over the full horizon, in steady state. Each process has two cores.
Networks have tanh layers of 128 and 64, and both programs multiply in the same precision.
JaxPlan must be installed for the Python that runs this (pip install pyRDDLGym-jax), unless
--recorded is given. Where the recorded table has both of its batch forms, the faster counts.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import common
from common import METHODS, Problem, Row, RunFailed

LARGE_BATCH = 4096
GPU_TURN = threading.Lock()


@dataclass(frozen=True)
class Case:
    problem: Problem
    device: str
    batch: int
    # The recorded rows, one for each of JaxPlan's batch forms.
    forms: list[Row]

    @property
    def group(self) -> str:
        return f"{self.device}, {'large' if self.batch >= LARGE_BATCH else 'small'} batch"

    def turn(self) -> contextlib.AbstractContextManager[object]:
        """Start-ups may overlap, but timings on the GPU may not."""
        return GPU_TURN if self.device == "gpu" else contextlib.nullcontext()


def suite(args: argparse.Namespace) -> list[Case]:
    cases = []
    for problem, rows in common.recorded(args, "jaxplan.tsv").items():
        forms: dict[tuple[str, int], list[Row]] = {}
        for row in rows:
            if row["plan"] == METHODS[args.policy] and row["device"] in args.devices:
                forms.setdefault((row["device"], int(row["batch"]) * int(row["plans"])), []).append(row)
        cases += [Case(problem, device, batch, each) for (device, batch), each in forms.items()]
    return cases


def time_gradplan(args: argparse.Namespace, case: Case) -> tuple[float, str]:
    """Milliseconds, and the mapping."""
    options = ["--quick", "--policy", args.policy, "--device", case.device, "-b", case.batch]
    options += ["--tf32"] * args.tf32 + ["--sample-time"]
    if case.device == "gpu" and args.jobs > 1:
        # Compiles while others have the GPU.
        common.run(common.gradplan_command(args, "profile", case.problem, *options, 1e-6))
    with case.turn():
        run = common.run(common.gradplan_command(args, "profile", case.problem, *options, args.seconds / 2))
    device = run.document["devices"][case.device]
    return 1000 * device["epoch_seconds"]["median"], device["mapping"]


def time_jaxplan(
    case: Case, form: Row, seconds: float, python: str = sys.executable, tf32: bool = False
) -> tuple[float, str]:
    """Milliseconds, and the versions."""
    command = [python, Path(__file__).with_name("jaxplan_epoch.py"), *case.problem.files]
    command += ["--samples", form["batch"], "--plans", form["plans"], "--seconds", str(seconds)]
    command += ["--method", form["plan"]]
    environment = {
        **os.environ,
        "JAX_DEFAULT_MATMUL_PRECISION": "tensorfloat32" if tf32 else "float32",
        "JAX_PLATFORMS": "cuda" if case.device == "gpu" else "cpu",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [str(word) for word in command],
            stdin=pipe,
            stdout=pipe,
            stderr=errors,
            env=environment,
            text=True,
        ) as process:
            assert process.stdin and process.stdout
            answer = ""
            if "ready\n" in process.stdout:
                with case.turn():
                    process.stdin.close()
                    answer = process.stdout.readline()
        if not answer:
            errors.seek(0)
            raise RunFailed(f"JaxPlan: {common.failure(process.returncode, errors.read())}")
    timing = json.loads(answer)
    return 1000 * timing["seconds"], timing["software"]


def main() -> None:
    parser = common.make_parser(__doc__, jobs=True)
    parser.add_argument("--devices", nargs="+", choices=["cpu", "gpu"], default=["cpu", "gpu"])
    parser.add_argument("--policy", choices=METHODS, default="plan")
    parser.add_argument("--tf32", action="store_true", help="allow both to multiply matrices in TF32")
    parser.add_argument("--recorded", action="store_true", help="take JaxPlan's times from jaxplan.tsv")
    parser.add_argument("--seconds", type=float, default=0.6, help="to time JaxPlan; gradplan gets half")
    args = parser.parse_args()
    heading = ["problem", "device", "batch", "gradplan ms", "JaxPlan ms", "ratio", "recorded ms", "mapping"]
    table = common.Table(args.out, *heading)
    peers: set[str] = set()

    def compare(case: Case) -> float | None:
        label = (case.problem.name, case.device, case.batch)
        recorded = min(float(form["epoch_ms"]) for form in case.forms)
        try:
            ours, mapping = time_gradplan(args, case)
            theirs, peer = (
                (recorded, "JaxPlan as recorded, on other hardware")
                if args.recorded
                else min(time_jaxplan(case, form, args.seconds, tf32=args.tf32) for form in case.forms)
            )
        except RunFailed as error:
            table.row(*label, f"failed: {error}")
            return None
        peers.add(peer)
        table.row(*label, ours, theirs, f"{theirs / ours:.1f}", recorded, mapping)
        return theirs / ours

    cases = suite(args)
    ratios = list(common.in_parallel(compare, cases, args.jobs))
    for group in sorted({case.group for case in cases}):
        members = [(ratio, case) for ratio, case in zip(ratios, cases, strict=True) if case.group == group]
        timed = [(ratio, case.problem.name) for ratio, case in members if ratio]
        if timed:
            mean = statistics.geometric_mean(ratio for ratio, _ in timed)
            worst, name = min(timed)
            count = f"{len(timed)} of {len(members)}"
            table.note(f"{group}: geometric mean {mean:.1f}x over {count}; worst {worst:.1f}x, {name}")
    for peer in peers:
        table.note(peer)
    sys.exit(None in ratios)


if __name__ == "__main__":
    main()
