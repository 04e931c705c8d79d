"""The training loop, its objectives, and the device that it runs on."""
