import subprocess
import sys

import pytest
import torch

from nodesure.errors import InputError, TrainingError
from nodesure.training.checkpoint import Checkpoint
from nodesure.training.layers import GaussianLinear
from nodesure.training.loop import Schedule, train

INPUTS = torch.linspace(-1, 1, 12).view(4, 3)


def problem(width=2):
    generator = torch.Generator().manual_seed(0)
    layer = GaussianLinear(3, width, generator, raw_deviation=-2.0)
    return layer, lambda step: (layer(INPUTS, generator) - 1).square().mean(), generator


def test_matches_torch_adam_with_both_decays_and_a_penalty():
    layer, loss_at, _ = problem()
    schedule = Schedule(20, 0.05, weight_decay=0.1, decay=0.5, decay_every=6)
    train(layer, loss_at, schedule, penalty=lambda: layer.kl(1.0))

    twin, twin_loss_at, _ = problem()
    optimiser = torch.optim.Adam(twin.parameters(), 0.05, weight_decay=0.1)
    decay = torch.optim.lr_scheduler.StepLR(optimiser, 6, 0.5)
    for step in range(20):
        optimiser.zero_grad()
        (twin_loss_at(step) + twin.kl(1.0)).backward()
        optimiser.step()
        decay.step()
    torch.testing.assert_close(layer.state_dict(), twin.state_dict())


def test_a_loss_in_parts_trains_like_its_sum():
    (whole, loss_at, _), (parted, part_at, _) = problem(), problem()
    expected = train(whole, lambda step: loss_at(step) + loss_at(step), Schedule(5, 0.1))
    found = train(parted, lambda step: (part_at(step) for _ in range(2)), Schedule(5, 0.1))
    assert found == pytest.approx(expected, rel=1e-5)


def test_keep_best_ends_on_the_least_loss():
    layer = problem()[0]
    losses = train(layer, lambda _: layer(INPUTS).abs().mean(), Schedule(12, 1.0), keep_best=True)
    assert layer(INPUTS).abs().mean().item() == min(losses) < losses[-1]


def test_a_loss_that_is_not_finite_stops_training():
    layer, loss_at, _ = problem()
    with pytest.raises(TrainingError, match="step 3"):
        train(layer, lambda step: loss_at(step) / (2 - step), Schedule(5, 0.1))


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path):
    def run(name, stop_at=None):
        layer, loss_at, generator = problem()
        steps = []

        def interruptible(step):
            if step == stop_at:
                raise KeyboardInterrupt
            steps.append(step)
            return loss_at(step)

        checkpoint = Checkpoint(tmp_path / name, generator, every_seconds=0)
        schedule = Schedule(10, 0.3, decay=0.9)
        losses = train(layer, interruptible, schedule, keep_best=True, checkpoint=checkpoint)
        return steps[0], losses, layer.mean.tolist()

    with pytest.raises(KeyboardInterrupt):
        run("interrupted", stop_at=6)
    assert run("interrupted") == (6, *run("whole")[1:])


def test_a_foreign_or_damaged_checkpoint_is_refused(tmp_path):
    def run(width):
        layer, loss_at, generator = problem(width)
        checkpoint = Checkpoint(tmp_path / "state", generator, every_seconds=0)
        train(layer, loss_at, Schedule(2, 0.1), checkpoint=checkpoint)

    run(2)
    with pytest.raises(InputError, match="another run"):
        run(3)
    (tmp_path / "state").write_bytes(b"not a checkpoint")
    with pytest.raises(InputError, match="damaged"):
        run(2)


def test_training_does_not_import_the_compiler():
    script = """
import sys, torch
from nodesure.training.loop import Schedule, train
layer = torch.nn.Linear(2, 1)
train(layer, lambda step: layer(torch.ones(2)).sum(), Schedule(1, 0.1))
print("torch._dynamo" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_the_learning_rate_warms_up_and_then_decays():
    schedule = Schedule(6, 1.0, decay=0.5, decay_every=5, warm_up=4)
    assert [schedule.rate_at(step) for step in range(6)] == [0.25, 0.5, 0.75, 1, 1, 0.5]
