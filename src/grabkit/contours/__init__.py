"""The gPb contour detector of Arbeláez, Maire, Fowlkes and Malik (2011)."""

from grabkit.contours.detector import gpb, oriented_gpb

__all__ = ["gpb", "oriented_gpb"]
