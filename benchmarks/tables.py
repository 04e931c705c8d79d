"""Markdown tables, and figures that are kept on disk so that a long benchmark can resume."""

import argparse
import hashlib
import inspect
import json
from functools import wraps
from pathlib import Path

import numpy as np

import nodesure

HERE = Path(__file__).parent
RESULTS = HERE / ".results"


def print_table(title, header, rows):
    """Rows are printed as they come."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|", flush=True)
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def mean_row(title, rows):
    """Of rows that are a name and then numbers."""
    return title, *np.nanmean([row[1:] for row in rows], axis=0)


def with_mean(rows):
    seen = []
    for row in rows:
        seen.append(row)
        yield row
    yield mean_row("mean", seen)


def run_parts(description, *parts, on_request=()):
    """Run those named on the command line, or all `parts`."""
    by_name = {part.__name__: part for part in (*parts, *on_request)}
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", choices=[*by_name, []], metavar="PART", help=", ".join(by_name)
    )
    for name in parser.parse_args().parts or [part.__name__ for part in parts]:
        by_name[name]()


def _version(*files):
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:12]


# Taken as the package is loaded, since its files may be edited during a run.
OUR_VERSION = _version(*Path(nodesure.__file__).parent.rglob("*.py"), *HERE.glob("*.py"))


def kept(of_peer=False):
    """Keep a function's figures by its arguments, until the code behind them changes.

    For a peer, that is the function's file and peers.py; else all of the package and this folder.
    """

    def decorate(measure):
        folder = RESULTS / OUR_VERSION
        if of_peer:
            folder = RESULTS / "peers" / _version(Path(inspect.getfile(measure)), HERE / "peers.py")

        @wraps(measure)
        def remembered(*arguments):
            name = "-".join(map(str, (measure.__name__, *arguments)))
            path = folder / f"{name}.json"
            if not path.exists():
                figures = json.dumps(measure(*arguments), default=lambda array: array.tolist())
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(figures)
            return json.loads(path.read_text())

        return remembered

    return decorate
