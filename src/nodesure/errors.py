"""The errors that nodesure raises on purpose."""


class NodesureError(Exception):
    """A failure whose message is meant for the user."""


class InputError(NodesureError, ValueError):
    """Bad input or usage. The message names the cause, the place and the remedy."""


class TrainingError(NodesureError, RuntimeError):
    """Training diverged or collapsed, so there is no result to return."""
