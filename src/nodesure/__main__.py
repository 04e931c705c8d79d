"""`python -m nodesure`, which is also how torchrun starts it."""

from nodesure.cli import main

main()
