"""The device, checkpoints, and the ranks that share a job."""
