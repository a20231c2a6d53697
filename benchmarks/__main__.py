"""Run the benchmarks and print a Markdown table."""

import argparse
import importlib
import os
import pkgutil
import platform
from pathlib import Path

import benchmarks


def main() -> None:
    names = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument(
        "--data", type=Path, help="folder of real data; see docs/background/results.md"
    )
    args = parser.parse_args()
    if unknown := set(args.only) - set(names):
        parser.error(f"no benchmark {unknown.pop()!r}; choose from {', '.join(names)}")

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(f"| Work | Against | cfgraph | Peer | Ratio | Target | Note |\n{'|---' * 7}|")
    for name in args.only or names:
        for row in importlib.import_module(f"benchmarks.{name}").run(args.data):
            print(row, flush=True)


if __name__ == "__main__":
    main()
