"""Run the commands with ``python -m graphplan``."""

from graphplan.cli.app import main

main()
