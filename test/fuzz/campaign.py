"""Runs the pipeline fuzzer over a range of seeds, going on after a failure, a crash or a hang."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = {
    "vulkan": "VulkanFuzz.PipelinesGiveWhatTheCpuGives",
    "metal": "ApisFuzz.Metal",
    "opencl": "ApisFuzz.OpenCL",
    "webgpu": "ApisFuzz.WebGPU",
}
STATE = re.compile(r"^seed (\d+): (.+)$", re.MULTILINE)
SEEDS_PER_PROCESS = 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of lanewise_tests")
    parser.add_argument("logs", type=Path, help="gets a file for each case that is not the same")
    parser.add_argument("--api", choices=TESTS, default="vulkan")
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time")
    parser.add_argument("--shrink", type=int, default=0, help="attempts to shrink each failure")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start none after this")
    return parser.parse_args()


def run_process(options: argparse.Namespace, seeds: range) -> list[str]:
    """Gives the verdicts of the first of `seeds`, up to the one at which the process stops."""
    process = subprocess.run(
        [options.program.resolve(), f"--gtest_filter={TESTS[options.api]}"],
        env={
            **os.environ,
            "LANEWISE_FUZZ_SEED": str(seeds.start),
            "LANEWISE_FUZZ_CASES": str(len(seeds)),
            "LANEWISE_FUZZ_SHRINK": str(options.shrink),
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    last_states = {int(state[1]): state for state in STATE.finditer(process.stdout)}
    if not last_states:
        sys.exit(f"{options.program} ran no case:\n{process.stdout}")

    verdicts = []
    for seed, state in last_states.items():
        verdict = state[2]
        following = STATE.search(process.stdout, state.end())
        log = process.stdout[state.start() : following.start() if following else None]
        if verdict.startswith("in "):
            verdict = f"crashed or hung {verdict}"
            log += f"The exit status is {process.returncode}.\n"
        if not verdict.startswith("same"):
            path = options.logs / f"{verdict.replace(' ', '_')}.{seed}.txt"
            path.write_text(log, encoding="utf-8")
            print(f"seed {seed}: {verdict}", flush=True)
        verdicts.append(verdict)
    return verdicts


def main() -> int:
    options = parse_arguments()
    options.logs.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + options.seconds
    seeds = range(options.seed, options.seed + options.cases)

    def run_share(start: int) -> list[str]:
        share = seeds[start : start + SEEDS_PER_PROCESS]
        verdicts: list[str] = []
        if time.monotonic() < deadline:
            while rest := share[len(verdicts) :]:
                verdicts += run_process(options, rest)
        return verdicts

    with ThreadPoolExecutor(options.jobs) as pool:
        shares = pool.map(run_share, range(0, len(seeds), SEEDS_PER_PROCESS))
        counts = Counter(verdict for share in shares for verdict in share)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    print(f"{counts.total()} cases from seed {options.seed}: {summary}")
    return int(counts["failed"] + counts["crashed or hung in Lanewise"] > 0)


if __name__ == "__main__":
    sys.exit(main())
