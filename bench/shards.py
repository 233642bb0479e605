#!/usr/bin/env python3
"""Measure how one job scales over MPI ranks of one core each, and check shards on one GPU.

Each row is the median of --runs runs of `plan -e`, with kernels cached. Rates count optimisation
only. `threads` is the plain program on as many cores, and `difference` is the relative difference
of the return from that of one rank. --only picks among samples, plans and network.
"""

import argparse
import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import common

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
PROBLEM = common.Problem("reservoirs", (common.ROOT / "rddl" / "reservoirs.rddl",))
JOBS = {
    "samples": ["-b", "16384", "-e", "300"],
    "plans": ["--plans", "2048", "--samples", "8", "-e", "200"],
    "network": ["--policy", "network", "--hidden", "32,32", "-b", "16384", "-e", "15", "-lr", "0.001"],
}


@dataclass(frozen=True)
class Measured:
    rate: float
    mean: float
    epoch_seconds: float

    def difference(self, other: "Measured") -> str:
        return f"{abs(self.mean - other.mean) / abs(other.mean):.1e}"


def measure(args: argparse.Namespace, options: Sequence[object], ranks: int = 0) -> Measured:
    command = common.gradplan_command(args, "plan", PROBLEM, *options, "--episodes", 100)
    if ranks > 0:
        command = [*MPIRUN, "-n", str(ranks), f"{command[0]}-mpi", *command[1:]]
    documents = [common.run(command).document for _ in range(args.runs)]
    return Measured(
        statistics.median(document["rollout_steps_per_second"] for document in documents),
        documents[0]["return"]["mean"],
        statistics.median(document["seconds"]["optimize"] / document["epochs"] for document in documents),
    )


def scale_ranks(args: argparse.Namespace, table: common.Table, job: str) -> None:
    options = [*JOBS[job], "--device", "cpu"]
    first = None
    for cores in args.cores:
        ranks = measure(args, [*options, "--threads", 1], cores)
        threads = measure(args, [*options, "--threads", cores])
        first = first or ranks
        speedups = (f"{measured.rate / first.rate:.1f}" for measured in (ranks, threads))
        table.row(job, cores, f"{ranks.rate:.2e}", *speedups, ranks.difference(first))


def check_gpu(args: argparse.Namespace, table: common.Table, job: str) -> None:
    one = measure(args, [*JOBS[job], "--gpus", "0"])
    table.note(f"{job}, one shard on GPU 0: {1e6 * one.epoch_seconds:.0f} us an epoch")
    for label, ranks in (("--gpus 0,0", 0), ("two ranks on GPU 0", 2)):
        two = measure(args, [*JOBS[job], "--gpus", "0,0"], ranks)
        table.note(f"{job}, {label}: {1e6 * two.epoch_seconds:.0f} us, difference {two.difference(one)}")


def main() -> None:
    parser = common.make_parser(__doc__)
    usable = [cores for cores in (1, 2, 4, 8, 16) if cores <= len(os.sched_getaffinity(0))]
    parser.add_argument("--cores", type=int, nargs="+", default=usable)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--gpu", action="store_true", help="check two shards on GPU 0 instead")
    args = parser.parse_args()
    heading = ["job", "cores", "rollout-steps/s", "x ranks", "x threads", "difference"]
    table = common.Table(args.out, *(["# shards on one GPU"] if args.gpu else heading))
    for job in JOBS:
        if common.is_selected(args, job):
            (check_gpu if args.gpu else scale_ranks)(args, table, job)


if __name__ == "__main__":
    main()
