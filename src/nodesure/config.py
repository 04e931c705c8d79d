"""What a user can set, and the one set of constants behind the default pipeline."""

import math
from dataclasses import dataclass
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

METHODS = ("auto", *VGCL_METHODS, *VGECLE_METHODS)
DEFAULT_COVERAGE = 0.9
MOST_CLUSTERS = 3000  # the search holds a figure for each pair of clusters


@dataclass(frozen=True)
class Recipe:
    """The default pipeline's constants: the same for every graph."""

    reduced_width: int = 512
    whitening_ridge: float = 3.0  # in units of the mean variance
    signal_width: int = 128
    focus_width: int = 40  # directions that the mixture sees, or twice the clusters if more
    reach: float = 0.93  # of the smoothing: the chance that a walk takes another step

    steps: int = 80
    batch_size: int = 512
    learning_rate: float = 3e-3
    temperature: float = 0.5
    view_neighbours: int = 8
    column_drop: float = 0.3
    neighbour_positives: float = 0.5
    initial_raw_deviation: float | None = -4.0  # None makes the encoder deterministic
    prior_variance: float = 0.0025
    prior_weight: float = 1e-5
    deviation_hyperprior_variance: float = 1.0
    draws: int = 8
    encoder_share: float = 0.5  # of the latent, beside 1 for the smoothed signal

    merge_similarity: float = 0.4
    use_teachers: bool = True
    use_feature_evidence: bool = True
    ensemble_size: int = 16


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
    recipe: Recipe = Recipe()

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

    def smallest_cluster(self, n_nodes: int) -> int:
        if self.min_cluster_size:
            return self.min_cluster_size
        return 1 if self.clusters else max(2, min(10, n_nodes // 25))


def check_coverage(coverage: float) -> None:
    if not 0 < coverage < 1:
        raise InputError(f"--coverage must lie between 0 and 1, such as 0.9, not {coverage}.")
