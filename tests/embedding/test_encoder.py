import torch

from nodesure.embedding.encoder import Encoder, Signals
from nodesure.embedding.network import NeighbourhoodEncoder
from nodesure.maths.rows import unit_rows
from nodesure.progress import SILENT
from nodesure.recipe import Recipe
from nodesure.runtime.shard import Shard
from nodesure.training.state import load_arrays
from tests.graphs import planted_graph


@torch.no_grad()
def test_mean_and_spread_are_those_of_many_draws_of_the_weights():
    graph, recipe = planted_graph(width=32)[0], Recipe(steps=20)
    generator, own = torch.Generator().manual_seed(0), unit_rows(torch.tensor(graph.features))
    signals = Signals(Shard(graph.adjacency), own, own)
    encoder = Encoder.fit(signals, recipe, generator, SILENT)
    found = encoder.transform(signals, recipe, generator, SILENT)

    network = NeighbourhoodEncoder(32, generator, recipe.initial_raw_deviation)
    load_arrays(network, encoder.weights)
    context = unit_rows(torch.tensor(graph.adjacency @ own.numpy()))
    inputs = torch.cat([own, context], dim=1) * 32**0.5
    hidden = torch.stack([unit_rows(network(inputs, generator)[0]) for _ in range(400)])
    draws = (hidden - torch.tensor(encoder.centre)) @ torch.tensor(encoder.readout)
    mean = draws.mean(dim=0)
    assert (found.mean - mean).norm() < 0.03 * mean.norm()
    spread = draws.var(dim=0).mean(dim=1).sqrt() / mean.norm(dim=1)
    torch.testing.assert_close(found.spread, spread, rtol=0.15, atol=0)
