"""Exact minimum cuts on 4- and 8-connected pixel grids."""

from grabkit.mincut.energy import minimize
from grabkit.mincut.grid import Grid

__all__ = ["Grid", "minimize"]
