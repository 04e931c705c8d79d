import subprocess
import sys

import pytest

RANK = """
import os, sys, time
import torch.distributed as dist
from nodesure.runtime import heartbeat

rank, store, ending = int(sys.argv[1]), sys.argv[2], sys.argv[3]
heartbeat.PERIOD = heartbeat.GRACE = 0.05
dist.init_process_group("gloo", store, rank=rank, world_size=2)
with heartbeat.heartbeat(lambda: os._exit(7)):
    dist.barrier()
    if rank:
        exec(ending)
    else:  # stuck, unless the other is done
        time.sleep(1 if ending == "pass" else 100)
"""


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("os._exit(1)", 7), ("1 / 0", 7)])
def test_a_stuck_rank_is_ended_only_by_another_that_fails(tmp_path, ending, status):
    store = (tmp_path / "store").as_uri()
    jobs = [subprocess.Popen([sys.executable, "-c", RANK, rank, store, ending]) for rank in "01"]
    first, _ = (job.wait(120) for job in jobs)
    assert first == status
