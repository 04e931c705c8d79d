import torch

from nodesure.maths.propagation import as_inputs, normalised_adjacency
from nodesure.maths.views import View
from nodesure.methods.vgcl.network import GCNEncoder, ProjectionHead
from tests.graphs import planted_graph

GRAPH = planted_graph(30, width=4)[0]
FEATURES = as_inputs(GRAPH.features)
VIEW = View(normalised_adjacency(GRAPH.adjacency), torch.tensor([True, False, True, True]))


def test_encoder_matches_the_dense_formula():
    encoder = GCNEncoder(4, 8, torch.Generator().manual_seed(0))
    step = VIEW.propagation.csr.to_dense()
    hidden = (step @ (FEATURES * VIEW.kept_columns) @ encoder.first.mean).relu()
    expected = (step @ hidden @ encoder.second.mean).relu()
    torch.testing.assert_close(encoder(FEATURES, [VIEW])[0], expected)


def test_zero_variance_gives_the_deterministic_model():
    def project(raw_deviation):
        generator = torch.Generator().manual_seed(0)
        encoder = GCNEncoder(4, 8, generator, raw_deviation)
        head = ProjectionHead(8, 8, generator, raw_deviation)
        return head(encoder(FEATURES, [VIEW], generator)[0], generator)

    assert torch.equal(project(-torch.inf), project(None))
    assert not torch.allclose(project(-2.0), project(None))
