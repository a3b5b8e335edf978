"""The `grabkit` command."""

from grabkit.cli.process import Exit, main

__all__ = ["Exit", "main"]
