"""Choosing the verb. Each module has `configure(parser)` and `run(arguments)`, and only the chosen one is imported."""

import argparse
import io
import sys
from importlib import import_module
from importlib.metadata import version

from lesionflow.errors import InputError

VERBS = {
    "init": "look at a table or a folder of spectra and write a study.yaml for it",
    "check": "show what a study would use and how long it would take, without running it",
    "run": "run a study; further options go to Snakemake",
    "predict": "score new cases with a saved model",
    "clean": "show the cache's size and drop what no current study uses",
}


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        "lesionflow", description="Leak-free nested evaluation of classifiers on small cohorts."
    )
    parser.add_argument("--version", action="version", version=version("lesionflow"))
    verbs = parser.add_subparsers(dest="verb", required=True)
    for verb, purpose in VERBS.items():
        verb_parser = verbs.add_parser(verb, help=purpose, description=purpose)
        if argv[:1] == [verb]:
            import_module(f"lesionflow.commands.{verb}").configure(verb_parser)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a class or a column
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser.parse_args(argv)
    try:
        import_module(f"lesionflow.commands.{arguments.verb}").run(arguments)
    except (InputError, OSError) as error:
        sys.exit(f"lesionflow: {error}")
    except MemoryError:
        sys.exit("lesionflow: this machine has too little memory for the data.")
