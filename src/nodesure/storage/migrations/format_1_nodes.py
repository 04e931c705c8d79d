"""Format 1 knew its nodes by their ids alone."""

from collections.abc import Callable

from nodesure.storage.migrations.saved import Saved


def _model(saved: Saved) -> Saved:
    """`pipeline.loading` fills these in where the model's folder has its other files."""
    return Saved(saved.kind, saved.fields | dict.fromkeys(("given", "fingerprints")))


def _known_rows(saved: Saved) -> Saved:
    """Its ids were a copy of the model's."""
    return Saved(saved.kind, {"rows": saved.fields["rows"]})


RULES: dict[str, Callable[[Saved], Saved]] = {"Model": _model, "KnownRows": _known_rows}
