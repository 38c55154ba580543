#!/usr/bin/env python3
"""Times `jostle analyze` against analyze_scipy.py, and against itself on ten times the rows.

Usage: analyze.py JOSTLE TRACE.csv [RADIUS,RADIUS,...]

TRACE is a native `t,id,x,y` with whole-number ids. Needs Linux, NumPy and SciPy.
"""

import csv
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5
KEYS = ("cluster_ratio", "backbone_mean", "period_mean_s")


def run(command):
    """One whole process: its wall and CPU time in seconds, its peak memory in MB, and its results."""
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    costs = time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return *costs, json.loads(output)["results"]


def tenfold(trace, target, longer):
    """Ten copies of the trace with new ids: one after another, or side by side."""
    def rows():
        with open(trace, newline="") as source:
            yield from (list(map(float, row[:4])) for row in csv.reader(source) if row[0] != "t")

    def span(column):
        return math.ceil(max(row[column] for row in rows()) - min(row[column] for row in rows())) + 1

    duration, ids, width = span(0), span(1), span(2)
    later, aside = (duration, 0) if longer else (0, width)
    with open(target, "w") as out:
        out.write("t,id,x,y\n")
        for k in range(10):
            for t, avatar, x, y in rows():
                out.write(f"{round(t + k * later, 6)},{avatar + k * ids:.0f},{round(x + k * aside, 6)},{y}\n")
    return target


def main(jostle, trace, radii="64,32,16,8"):
    def analyze(path):
        return [jostle, "analyze", path, "--aoi-radius", radii, "--json"]

    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            "jostle": analyze(trace),
            "NumPy and SciPy": [sys.executable, Path(__file__).with_name("analyze_scipy.py"), trace, radii],
            "jostle, 10x as long": analyze(tenfold(trace, Path(scratch, "long.csv"), True)),
            "jostle, 10x as wide": analyze(tenfold(trace, Path(scratch, "wide.csv"), False)),
        }
        # Taking turns spreads any disturbance of the machine over all of them.
        rounds = [{name: run(command) for name, command in commands.items()} for _ in range(ROUNDS)]

    pairs = zip(rounds[0]["jostle"][3], rounds[0]["NumPy and SciPy"][3])
    difference = max(abs(ours[key] - theirs[key]) for ours, theirs in pairs for key in KEYS)
    print(f"largest difference between the two programs' results: {difference:.1e}")

    def median(name, field):
        return statistics.median(runs[name][field] for runs in rounds)

    for name in commands:
        columns = (
            f"{median(name, field):8.2f} {unit} {median(name, field) / median('jostle', field):4.1f}x"
            for field, unit in enumerate(("s", "s CPU", "MB"))
        )
        print(f"{name:20}", *columns)
    if difference > 1e-6:
        sys.exit("the results differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
