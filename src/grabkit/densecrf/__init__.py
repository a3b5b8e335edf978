"""The fully connected CRF of Krähenbühl and Koltun (2011), for any number of labels."""

from grabkit.densecrf.public import dense_crf

__all__ = ["dense_crf"]
