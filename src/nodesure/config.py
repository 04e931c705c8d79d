"""What a user can set."""

import math
from dataclasses import dataclass, field
from numbers import Integral

from nodesure.errors import InputError
from nodesure.presets import (
    VGCL_METHODS,
    VGECLE_METHODS,
    VGCLSettings,
    VGECLESettings,
    vgcl_settings,
    vgecle_settings,
)
from nodesure.recipe import Recipe

METHODS = ("auto", *VGCL_METHODS, *VGECLE_METHODS)
DEFAULT_COVERAGE = 0.9
MOST_CLUSTERS = 3000  # the tree holds a figure for each pair of clusters


@dataclass(frozen=True)
class Settings:
    """The options of `fit`. They are checked on creation, before any work starts."""

    clusters: int | None = None
    seed: int = 0
    method: str = "auto"
    preset: str | None = None
    epochs: int | None = None
    resolution: float = 1.0
    min_cluster_size: int | None = None
    coverage: float = DEFAULT_COVERAGE
    recipe: Recipe = field(default_factory=Recipe)

    def __post_init__(self) -> None:
        for name, least in {"clusters": 1, "epochs": 1, "min_cluster_size": 1, "seed": 0}.items():
            value = getattr(self, name)
            is_whole = isinstance(value, Integral) and not isinstance(value, bool)
            if not (is_whole and value >= least) and (value is not None or name == "seed"):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} must be a whole number from {least}, not {value!r}.")
        if (self.clusters or 0) > MOST_CLUSTERS:
            raise InputError(
                f"{self.clusters:,} clusters are more than the limit of {MOST_CLUSTERS:,}. Ask for "
                "fewer or, in a clustering to audit, leave the smallest blank."
            )
        if self.method not in METHODS:
            raise InputError(f"There is no method '{self.method}'. Use {', '.join(METHODS)}.")
        if not 0 < self.resolution < math.inf:
            raise InputError(f"--resolution must be above 0, not {self.resolution}.")
        if self.clusters and self.resolution != 1:
            raise InputError("--resolution steers the choice that --clusters makes. Give only one.")
        if self.method == "auto" and self.preset:
            raise InputError("--preset belongs to a paper's model. Add --method, or leave it out.")
        if self.method in VGECLE_METHODS and not self.clusters:
            raise InputError(f"{self.method} cannot choose the number of clusters. Add --clusters.")
        check_coverage(self.coverage)
        self.published()

    def published(self) -> VGCLSettings | VGECLESettings | None:
        """The settings of the paper's model, unless the method is the default."""
        if self.method == "auto":
            return None
        look_up = vgcl_settings if self.method in VGCL_METHODS else vgecle_settings
        return look_up(self.method, self.preset, self.epochs)

    def least_size(self, n_nodes: int) -> int:
        """Of a group whose border is tested: less in a small graph."""
        return self.min_cluster_size or max(2, min(self.recipe.least_size, n_nodes // 25))


def check_coverage(coverage: float) -> None:
    if not 0 < coverage < 1:
        raise InputError(f"--coverage must lie between 0 and 1, such as 0.9, not {coverage}.")
