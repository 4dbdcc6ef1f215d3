"""Prints the speed and memory figures as Markdown tables. It needs Linux and about 4 GB of disk."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.batch import Figures, measure_compression, measure_formats, measure_size
from benchmarks.speed.live import measure_daemon

_PUBLIC_LOGS = Path(__file__).parents[3] / "shared/samples/claude_code/real"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument(
        "--claude-logs",
        type=Path,
        default=_PUBLIC_LOGS if _PUBLIC_LOGS.is_dir() else None,
        help="a folder of Claude Code logs; without one, their rows are left out",
    )
    args = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("MEMWELL_")]:
        del os.environ[name]
    os.environ["TZ"] = "UTC"
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    columns = {}
    for size in args.sizes:
        print(f"Measuring {size:,} events…", file=sys.stderr)
        with tempfile.TemporaryDirectory() as name:
            figures = measure_size(Path(name), size) | measure_daemon(Path(name))
            columns[f"{size:,} events"] = figures | measure_compression(Path(name))
    _print_table(columns)
    with tempfile.TemporaryDirectory() as name:
        _print_table({"Result": measure_formats(Path(name), args.claude_logs)})


def _print_table(columns: dict[str, Figures]) -> None:
    first, *others = columns.values()
    heads = [*columns, "Ratio"] if others else list(columns)
    print(f"| Measure | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for measure, base in first.items():
        values = [figures[measure] for figures in columns.values()]
        if others:
            values.append(values[-1] / base if base and values[-1] else None)
        print(f"| {measure} | {' | '.join(map(_number, values))} |")
    print(flush=True)


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    main()
