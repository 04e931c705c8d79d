"""A mixture of diagonal Gaussians, as the two steps of expectation-maximisation."""

from typing import NamedTuple

from torch import Tensor

from nodesure.maths.gaussians import pairwise_log_density


class Mixture(NamedTuple):
    log_weights: Tensor  # (k,)
    means: Tensor  # (k, width)
    variances: Tensor  # (k, width), or (k, 1) for round components


def log_joint(points: Tensor, mixture: Mixture) -> Tensor:
    """log p(point, component), (n, k). Its logsumexp over components is the log likelihood."""
    return mixture.log_weights + pairwise_log_density(points, mixture.means, mixture.variances)


def log_responsibilities(points: Tensor, mixture: Mixture) -> Tensor:
    """log p(component | point), (n, k)."""
    return log_joint(points, mixture).log_softmax(dim=1)


def estimate_mixture(
    points: Tensor,
    responsibilities: Tensor,
    point_variances: Tensor | None = None,
    variance_floor: float = 1e-6,
) -> Mixture:
    """The likeliest mixture given (n, k) responsibilities, whose rows may carry node weights.

    With `point_variances`, each point is itself a Gaussian and widens its components.
    """
    sizes = responsibilities.sum(dim=0) + 1e-10  # keeps an empty component finite
    shares = (responsibilities / sizes).T
    origin = points.mean(dim=0)
    centred = points - origin
    squares = centred.square() if point_variances is None else centred.square() + point_variances
    means = shares @ centred
    variances = (shares @ squares - means.square()).clamp_min(variance_floor)
    return Mixture((sizes / sizes.sum()).log(), means + origin, variances)
