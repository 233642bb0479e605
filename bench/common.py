"""What the benchmark scripts share: problems, running gradplan, and tables."""

import argparse
import csv
import json
import math
import os
import queue
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "bench" / "data"
CORES_PER_JOB = 2
# JaxPlan's names for our policies.
METHODS = {"plan": "slp", "network": "drp"}

Item = TypeVar("Item")
Result = TypeVar("Result")
Row = dict[str, str]


class RunFailed(Exception):
    """A program ended badly. The message is one line."""


@dataclass(frozen=True)
class Problem:
    name: str
    files: tuple[Path, ...]


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float

    @property
    def document(self) -> Any:
        return json.loads(self.output)


def make_parser(
    description: str | None, *, jobs: bool = False, corpus: bool = False
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "gradplan")
    if corpus:
        parser.add_argument(
            "--shared", type=Path, default=ROOT.parent / "shared", help="the folder with corpus/"
        )
    parser.add_argument("--only", default="", metavar="REGEX", help="the problems whose names match")
    parser.add_argument(
        "--flags", type=shlex.split, default=[], help="more options for gradplan, as in --flags='--seed 1'"
    )
    parser.add_argument("--out", type=Path, help="also write the rows to this file, as they come")
    if jobs:
        parser.add_argument("--jobs", type=int, default=1, help="problems at once, each on its own 2 cores")
    return parser


def is_selected(args: argparse.Namespace, name: str) -> bool:
    return re.search(args.only, name, re.IGNORECASE) is not None


def read_shared(args: argparse.Namespace, name: str) -> str:
    try:
        return Path(args.shared, name).read_text()
    except OSError as error:
        raise SystemExit(f"{error}; --shared names the folder with corpus/") from error


def parse_table(text: str) -> Iterator[Row]:
    """Tab-separated rows under a heading, without the notes."""
    return csv.DictReader((line for line in text.splitlines() if not line.startswith("#")), delimiter="\t")


def recorded(args: argparse.Namespace, table: str) -> dict[Problem, list[Row]]:
    """The rows of a recorded table, for each selected problem."""
    rows: dict[Problem, list[Row]] = {}
    for row in parse_table((DATA / table).read_text()):
        problem = find_problem(row["domain"], row["instance"])
        if is_selected(args, problem.name):
            rows.setdefault(problem, []).append(row)
    if not rows:
        raise SystemExit(f"no problem of {table} matches '{args.only}'")
    return rows


def find_problem(domain: str, instance: str) -> Problem:
    """One of ours, or of rddlrepository."""
    name = f"{domain}.{instance}"
    if (single := DATA / f"{domain}.rddl").exists():
        return Problem(name, (single,))
    try:
        from rddlrepository.core.manager import RDDLRepoManager
    except ImportError as error:
        raise SystemExit(f"{error}; the problems come from `pip install rddlrepository`") from error
    found = RDDLRepoManager().get_problem(domain)
    return Problem(name, (Path(found.get_domain()), Path(found.get_instance(instance))))


def first_instances(args: argparse.Namespace) -> list[Problem]:
    """The first valid instance of each selected domain of the corpus."""
    problems: dict[str, Problem] = {}
    for entry in json.loads(read_shared(args, "corpus/manifest.json")):
        if "invalid" not in entry and "unsupported" not in entry:
            files = tuple(args.shared / "corpus" / file for file in entry["files"])
            problems.setdefault(entry["domain"], Problem(entry["id"], files))
    return [problem for problem in problems.values() if is_selected(args, problem.name)]


def gradplan_command(args: argparse.Namespace, command: str, problem: Problem, *options: object) -> list[str]:
    return [str(word) for word in (args.bin, command, *problem.files, "--json", *options, *args.flags)]


def failure(status: int, errors: str) -> RunFailed:
    lines = errors.strip().splitlines() or [""]
    message = next((line for line in reversed(lines) if "error" in line.lower()), lines[-1])
    return RunFailed(f"exit status {status}: {message}")


def run(command: Sequence[str], environment: Mapping[str, str] | None = None) -> Run:
    start = time.perf_counter()
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env={**os.environ, **(environment or {})}
    )
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise failure(result.returncode, result.stderr)
    return Run(result.stdout, seconds)


def tolerance(bar: float, bar_stderr: float, stderr: float) -> float:
    """How far below `bar` a return still meets it: 1%, or two standard errors if that is more."""
    return max(0.01 * abs(bar), 2 * math.hypot(stderr, bar_stderr))


def peak_megabytes(command: Sequence[str]) -> float:
    """Of the program alone. It is polled, since rusage would count this Python and any compiler too."""
    kilobytes = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                kilobytes = int(peak[1])
            time.sleep(0.0005)
    if process.returncode != 0:
        raise failure(process.returncode, "")
    return kilobytes / 1024


def run_from_cold(command: Sequence[str], runs: int) -> list[Run]:
    """Several runs on kernel caches, ours and NVRTC's, that are empty at first."""
    with tempfile.TemporaryDirectory() as cache:
        return [
            run(command, {"GRADPLAN_CACHE_DIR": cache, "CUDA_CACHE_PATH": f"{cache}/cuda"})
            for _ in range(runs)
        ]


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """Results in order. Each call, with the programs that it starts, has two cores to itself."""
    cores = sorted(os.sched_getaffinity(0))
    jobs = max(1, min(jobs, len(cores) // CORES_PER_JOB))
    free: queue.SimpleQueue[list[int]] = queue.SimpleQueue()
    for job in range(jobs):
        free.put(cores[job * CORES_PER_JOB : (job + 1) * CORES_PER_JOB])
    # On Linux this pins the calling thread, whose children inherit it.
    with ThreadPoolExecutor(jobs, initializer=lambda: os.sched_setaffinity(0, free.get())) as pool:
        yield from pool.map(work, items)


class Table:
    """Tab-separated rows, written as they come."""

    def __init__(self, file: Path | None, *heading: str) -> None:
        self._file = file
        if file:
            file.write_text("")
        self.row(*heading)

    def row(self, *cells: object) -> None:
        self._write("\t".join(f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells))

    def note(self, text: str) -> None:
        self._write(f"# {text}")

    def _write(self, line: str) -> None:
        print(f"{line}\n", end="", flush=True)
        if self._file:
            with self._file.open("a") as stream:
                stream.write(f"{line}\n")
