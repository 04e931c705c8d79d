"""The command line: the only part that prints."""

from nodesure.cli.app import main

__all__ = ["main"]
