"""Soft edges and clean edge colours, for masks and trimaps from anywhere."""

from grabkit.matting.public import cutout, matte

__all__ = ["cutout", "matte"]
