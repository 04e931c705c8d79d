"""The methods that `fit` offers. Each has one fit and one transform."""

from nodesure.pipeline.job import Findings, Job
from nodesure.pipeline.joined import Joined
from nodesure.pipeline.published import Contrastive, Variational
from nodesure.presets import VGCLSettings, VGECLESettings

Method = Joined | Contrastive | Variational


def fit_transform(job: Job) -> tuple[Method, Findings]:
    published = job.settings.published()
    if isinstance(published, VGCLSettings):
        return Contrastive.fit_transform(job, published)
    if isinstance(published, VGECLESettings):
        return Variational.fit_transform(job, published)
    return Joined.fit_transform(job)


def rests_on_ids(method: Method) -> bool:
    """Whether the model can place a node only through the nodes that it was fitted on."""
    if isinstance(method, Joined):
        return method.embedder.inputs.structure is not None
    return isinstance(method, Variational) or method.structure is not None
