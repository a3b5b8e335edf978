"""Draw the picture at the top of the README: python examples/before_and_after.py OUT.jpg"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import grabkit

BOX = (70, 10, 490, 395)

photo = Image.open(Path(__file__).with_name("coffee.jpg"))
cutout = Image.fromarray(grabkit.segment(photo, box=BOX).cutout())

rows, columns = np.indices((photo.height, photo.width)) // 16
checks = Image.fromarray(np.uint8(225 + 25 * ((rows + columns) % 2))).convert("RGBA")
ImageDraw.Draw(photo).rectangle(BOX, outline="yellow", width=3)
after = Image.alpha_composite(checks, cutout).convert("RGB")
Image.fromarray(np.hstack([photo, after])).save(sys.argv[1], quality=88)
