"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

OutOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace an earlier result in --out.")]
FolderArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder that nodesure wrote.")
]
CoverageOption = Annotated[float, typer.Option(help="How often a label set holds the true class.")]
