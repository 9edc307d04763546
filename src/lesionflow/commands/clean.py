"""`lesionflow clean`."""

import argparse

from lesionflow.cache.cleaning import clean
from lesionflow.cache.layout import CACHE


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--dry-run", action="store_true", help="only show the sizes")


def run(arguments: argparse.Namespace) -> None:
    studies, kept, dropped = clean(arguments.dry_run)
    users = ", ".join(studies) or "no study"
    print(f"{CACHE}: {(kept + dropped) / 1e6:.1f} MB, of which {kept / 1e6:.1f} MB is used by: {users}.")
    print(f"{'Would drop' if arguments.dry_run else 'Dropped'} {dropped / 1e6:.1f} MB.")
