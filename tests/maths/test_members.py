import torch

from nodesure.maths.members import Members


def test_members_sum_like_a_dense_table():
    generator = torch.Generator().manual_seed(0)
    chances, options = torch.rand(50, 9, generator=generator).topk(3, dim=1)
    points, table = torch.randn(50, 4, generator=generator), torch.zeros(50, 9)
    expected = table.scatter_(1, options, chances).T @ points
    torch.testing.assert_close(Members(options, chances, 9).sums(points), expected)
