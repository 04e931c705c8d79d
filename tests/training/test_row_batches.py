from itertools import islice

import numpy as np
import torch

from nodesure.training.row_batches import RowBatches
from tests.graphs import planted_graph


def test_an_epoch_holds_every_row_once():
    matrix = planted_graph(100)[0].adjacency
    batches = RowBatches(matrix, 15, torch.Generator().manual_seed(0))
    rebuilt = torch.zeros(100, 100)
    for nodes, rows, entries in islice(batches, batches.per_epoch):
        assert len(nodes) <= 15 and torch.equal(entries.pick(rows.csr.to_dense()), entries.values)
        rebuilt[nodes[entries.rows], entries.columns] += entries.values
    np.testing.assert_array_equal(rebuilt, matrix.toarray())
