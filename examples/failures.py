"""Show where the default goes wrong: python examples/failures.py OUT.jpg

It needs scikit-image, for its sample photos (CC0).
"""

import sys

import numpy as np
import skimage.data
from PIL import Image, ImageDraw

import grabkit

CASES = [
    (skimage.data.coffee(), (322, 62, 428, 330)),
    (skimage.data.camera(), (225, 125, 415, 500)),
]

tiles = []
for photo, box in CASES:
    tile = Image.fromarray(grabkit.segment(photo, box=box).overlay())
    ImageDraw.Draw(tile).rectangle(box, outline="white", width=2)
    tiles.append(tile.resize((360 * tile.width // tile.height, 360)))
Image.fromarray(np.hstack(tiles)).save(sys.argv[1], quality=85)
