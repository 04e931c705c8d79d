"""The papers' models and their published settings. docs/ says which values are our own choices."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from nodesure.errors import InputError

VGCL_METHODS = ("vgcl", "vi-infonce", "infonce")
VGECLE_METHODS = ("vgecle", "vade")
DEFAULT_PRESET = "cora"


@dataclass(frozen=True)
class VGCLSettings:
    """The defaults are VGCL on Cora. None removes the part of the model that a field sets."""

    width: int = 128
    epochs: int = 150
    learning_rate: float = 1e-2
    weight_decay: float = 0.0
    temperature: float = 0.4
    feature_drop_first: float = 0.3
    feature_drop_second: float = 0.3
    edge_drop_first: float = 0.4
    edge_drop_second: float = 0.4
    batch_size: int = 20_000  # nodes in the loss; all of them on the paper's graphs
    samples: int = 20  # weight draws per training step
    evaluation_samples: int = 100
    initial_raw_deviation: float | None = -5.0
    prior_variance: float = 0.0025
    prior_weight: float = 1e-5  # of the summed KL and hyperpriors, beside the mean loss per node
    mean_hyperprior_variance: float | None = None
    deviation_hyperprior_centre: float = 0.0
    deviation_hyperprior_variance: float | None = 1e-6

    @property
    def is_bayesian(self) -> bool:
        return self.initial_raw_deviation is not None


Decoder = Literal["gaussian", "bernoulli", "multinomial"]


@dataclass(frozen=True)
class VGECLESettings:
    """The defaults are VGECLE on Cora."""

    first_hidden: int = 500
    second_hidden: int = 100
    width: int = 10
    decoder: Decoder = "multinomial"
    teacher_weight: float = 1e-4
    pretraining_epochs: int = 10
    pretraining_rate: float = 1e-3
    initial_variance: float = 0.1  # of each node, as a share of the variance over all nodes
    epochs: int = 20
    batch_size: int = 512
    learning_rate: float = 1e-2
    warm_up_epochs: int = 1
    decay: float = 0.9
    decay_epochs: int = 100


_VGCL_PRESETS = {
    "cora": VGCLSettings(),
    "citeseer": VGCLSettings(
        learning_rate=5e-3,
        temperature=0.3,
        feature_drop_second=0.4,
        prior_variance=1e-3,
        mean_hyperprior_variance=1e-3,
        deviation_hyperprior_centre=1e-3,
        deviation_hyperprior_variance=1e-3,
    ),
    "pubmed": VGCLSettings(
        epochs=1500,
        temperature=0.2,
        feature_drop_first=0.0,
        feature_drop_second=0.2,
        edge_drop_second=0.1,
        prior_variance=1e-2,
        prior_weight=1e-6,
        deviation_hyperprior_variance=10.0,
    ),
}
# Where VI-InfoNCE and InfoNCE differ. On CiteSeer they keep GRACE's temperature.
_ABLATIONS: dict[str, dict[str, Any]] = {
    "cora": {"learning_rate": 5e-3},
    "citeseer": {"temperature": 0.9, "prior_weight": 1e-6},
    "pubmed": {},
}

_VGECLE_PRESETS = {
    "cora": VGECLESettings(),
    "blogcatalog": VGECLESettings(),
    "flickr": VGECLESettings(learning_rate=1e-3),
}

Settings = TypeVar("Settings", VGCLSettings, VGECLESettings)


def vgcl_settings(
    method: str = "vgcl", preset: str | None = None, epochs: int | None = None
) -> VGCLSettings:
    settings = _look_up(method, VGCL_METHODS, preset, _VGCL_PRESETS, epochs)
    if method != "vgcl":
        settings = replace(
            settings,
            **_ABLATIONS[preset or DEFAULT_PRESET],
            mean_hyperprior_variance=None,
            deviation_hyperprior_variance=None,
        )
    if method == "infonce":
        settings = replace(settings, initial_raw_deviation=None, samples=1)
    return settings


def vgecle_settings(
    method: str = "vgecle", preset: str | None = None, epochs: int | None = None
) -> VGECLESettings:
    settings = _look_up(method, VGECLE_METHODS, preset, _VGECLE_PRESETS, epochs)
    return replace(settings, teacher_weight=0.0) if method == "vade" else settings


def _look_up(
    method: str,
    methods: tuple[str, ...],
    preset: str | None,
    presets: dict[str, Settings],
    epochs: int | None,
) -> Settings:
    if method not in methods:
        raise InputError(f"'{method}' is not one of the methods {', '.join(methods)}.")
    settings = presets.get(preset or DEFAULT_PRESET)
    if settings is None:
        raise InputError(f"{method} has no preset '{preset}'. Use one of {', '.join(presets)}.")
    if epochs is None:
        return settings
    if epochs < 1:
        raise InputError(f"The number of epochs must be at least 1, not {epochs}.")
    return replace(settings, epochs=epochs)
