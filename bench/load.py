#!/usr/bin/env python3
"""Measure the processor time and peak memory of `gradplan check` as its input grows.

Size 1 is 195 kB, that of the largest published instance (RecSim_ippc2023, instance 5).
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

UNIT_BYTES = 195_000
ROOT = Path(__file__).resolve().parent.parent


def network(size: int) -> Iterator[str]:
    """A short domain and a long instance: a sparse network with five edges a node."""
    nodes = size // 146
    yield """domain spread {
  types { node : object; };
  pvariables {
    EDGE(node, node) : { non-fluent, real, default = 0 };
    heat(node) : { state-fluent, real, default = 1 };
    push : { action-fluent, real, default = 0 };
  };
  cpfs { heat'(?a) = push + sum_{?b : node} EDGE(?a, ?b) * heat(?b); };
  reward = sum_{?a : node} heat(?a);
}
instance ring { domain = spread; horizon = 10; objects { node : {n00000"""
    for node in range(1, nodes):
        yield f", n{node:05}"
    yield "}; };\nnon-fluents {\n"
    for node in range(nodes):
        for hop in range(1, 6):
            yield f"EDGE(n{node:05},n{(node + hop * hop) % nodes:05}) = 0.{hop}25;\n"
    yield "}; }\n"


def polynomial(size: int) -> Iterator[str]:
    """A long domain and a short instance: one expression, as a program would write it."""
    yield """domain fit {
  pvariables {
    x : { state-fluent, real, default = 1 };
    push : { action-fluent, real, default = 0 };
  };
  cpfs { x' = x + push; };
  reward = 0"""
    for term in range(size // 33):
        yield f"\n    - 0.5 * abs[x - {term:06}.125]  "
    yield ";\n}\ninstance one { domain = fit; horizon = 10; }\n"


def measure(program: Path, file: Path) -> tuple[float, float]:
    """Processor seconds and peak megabytes of one run."""
    with subprocess.Popen([program, "check", file], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{program} check failed on {file.name}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(program: Path, write: Callable[[int], Iterator[str]], size: int, runs: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"{write.__name__}.rddl"
        # Written piece by piece, because a child's peak memory starts at its parent's.
        with file.open("w") as stream:
            stream.writelines(write(size * UNIT_BYTES))
        kilobytes = file.stat().st_size / 1000
        seconds, megabytes = zip(*(measure(program, file) for _ in range(runs)), strict=True)
    milliseconds = 1000 * statistics.median(seconds)
    return f"{write.__name__}\t{size}\t{kilobytes:.0f}\t{milliseconds:.0f}\t{max(megabytes):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "gradplan")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    print("input\tsize\tkB\tCPU ms\tpeak MB")
    for write in (network, polynomial):
        for size in args.sizes:
            print(report(args.bin, write, size, args.runs), flush=True)


if __name__ == "__main__":
    main()
