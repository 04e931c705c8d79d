"""Markdown tables, and figures that are kept on disk so that a long benchmark can resume."""

import argparse
import hashlib
import json
from functools import cache, wraps
from pathlib import Path

import nodesure

RESULTS = Path(__file__).parent / ".results"
MODEL_PARTS = ("config.py", "features", "maths", "nn", "pipeline", "trust", "io/blocks")


def print_table(title, header, rows):
    """Rows are printed as they come."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|", flush=True)
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def run_parts(description, *parts):
    """Run those named on the command line, or all."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument(
        "parts", nargs="*", choices=[*by_name, []], metavar="PART", help=", ".join(by_name)
    )
    for name in parser.parse_args().parts or by_name:
        by_name[name]()


@cache
def _model_version():
    package, digest = Path(nodesure.__file__).parent, hashlib.sha256()
    for part in map(package.joinpath, MODEL_PARTS):
        for file in sorted(part.glob("*.py")) if part.is_dir() else [part]:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def kept(of_peer=False):
    """Keep a function's figures by its arguments; nodesure's only until its source changes."""

    def decorate(measure):
        @wraps(measure)
        def remembered(*arguments):
            name = "-".join(map(str, (measure.__name__, *arguments)))
            path = RESULTS / ("peers" if of_peer else _model_version()) / f"{name}.json"
            if not path.exists():
                figures = json.dumps(measure(*arguments), default=lambda array: array.tolist())
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(figures)
            return json.loads(path.read_text())

        return remembered

    return decorate
