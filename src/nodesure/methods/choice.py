"""The methods that `fit` offers. Each is a `job.Fitted`."""

from nodesure.methods.default import Default
from nodesure.methods.job import Findings, Job
from nodesure.methods.vgcl.method import Contrastive
from nodesure.methods.vgecle.method import Variational
from nodesure.presets import VGCLSettings, VGECLESettings

Method = Default | Contrastive | Variational


def fit_transform(job: Job) -> tuple[Method, Findings]:
    published = job.settings.published()
    if isinstance(published, VGCLSettings):
        return Contrastive.fit_transform(job, published)
    if isinstance(published, VGECLESettings):
        return Variational.fit_transform(job, published)
    return Default.fit_transform(job)
