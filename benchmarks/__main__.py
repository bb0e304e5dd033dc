"""Prints the figures of docs/performance.md. Run it with nothing else on the machine."""

import sys
from argparse import ArgumentParser
from importlib import import_module

SECTIONS = ("cms", "subtile", "speed", "release", "ablation", "scaling", "proofs", "assembly", "repair", "explore")


def main():
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="use a subset of the kernels and schedules")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown section {min(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    for section in arguments.sections or SECTIONS:
        print(f"\n== {section}")
        import_module(f"benchmarks.{section}").main(arguments.quick)


if __name__ == "__main__":
    main()
