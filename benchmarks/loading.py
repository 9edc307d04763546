"""How long simulated CSV tables take to load and in how much memory, and how quickly oversized ones are refused.

python benchmarks/loading.py [--rows 5000] [--columns 10000] [--digits 17]
"""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MEMORY_CAP = 2 * 2**30
LOAD = """
import json, re, sys
from lesionflow.config.data import DataConfig
from lesionflow.reading.assemble import read_cohort
cohort = read_cohort(DataConfig(path=sys.argv[1], id="lesion", label="label", positive="1", independent_rows=True))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([cohort.features.nbytes, peak]))
"""


def write_table(path: Path, rows: int, columns: int, digits: int) -> None:
    """Rows are stretches of one long random row, because formatting each number would take minutes."""
    cells = [f"{value:.{digits}g}" for value in np.random.default_rng(0).normal(size=rows + columns)]
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
        print("lesion,label", *(f"f{column}" for column in range(columns)), sep=",", file=file)
        for row in range(rows):
            print(f"L{row},{row % 2},{','.join(cells[row : row + columns])}", file=file)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], **options: object) -> tuple[subprocess.CompletedProcess[str], str]:
    start, used = time.perf_counter(), children_seconds()
    done = subprocess.run(command, capture_output=True, text=True, **options)
    return done, f"{time.perf_counter() - start:.1f} s ({children_seconds() - used:.1f} s of processor)"


def load(folder: Path, rows: int, columns: int, digits: int) -> None:
    path = folder / "table.csv"
    write_table(path, rows, columns, digits)
    done, took = timed([sys.executable, "-c", LOAD, str(path)], check=True)
    array, peak = json.loads(done.stdout)
    print(
        f"{rows:,} x {columns:,} ({path.stat().st_size / 1e6:.0f} MB): {took}, "
        f"peak {peak / 1e6:.0f} MB, {peak / array:.1f} times the array"
    )


def refuse(folder: Path, name: str, what: str) -> None:
    (folder / "study.yaml").write_text(
        f"data: {{path: {name}, id: lesion, label: label, positive: 1, independent_rows: true}}"
    )
    done, took = timed(
        [str(Path(sys.executable).with_name("lesionflow")), "check", "study.yaml"],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    print(f"{what}, under a 2 GB cap: {took}, exit {done.returncode}. {done.stderr.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--columns", type=int, default=10_000)
    parser.add_argument("--digits", type=int, default=17)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (arguments.rows // 10, arguments.rows):
            load(folder, rows, arguments.columns, arguments.digits)
        for rows, columns in ((20_001, 10), (1_000_000, 3), (20, 100_001), (20, 500_000), (12_000, 12_000)):
            write_table(folder / "table.csv", rows, columns, 1)
            refuse(folder, "table.csv", f"{rows:,} x {columns:,}")
        (folder / "table.csv.gz").write_bytes(gzip.compress(b"0" * 10**8) * 50)
        refuse(folder, "table.csv.gz", "5 GB in a small gzip file")


if __name__ == "__main__":
    main()
