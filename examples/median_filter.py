"""Removes speckles from a picture: python examples/median_filter.py [PICTURE] [-o OUTPUT]"""

import argparse

import numpy as np
from PIL import Image, ImageFilter

import openclc_py as oc

RADIUS = 1
SIDE = 2 * RADIUS + 1


@oc.kernel
def median(src, dst):
    channel, x, y = oc.global_id(0), oc.global_id(1), oc.global_id(2)
    height, width, _ = src.shape
    window = oc.private_array(SIDE * SIDE, src.dtype)
    for i in range(len(window)):
        # Past an edge, the nearest pixel stands in.
        row = min(max(y + i // SIDE - RADIUS, 0), height - 1)
        column = min(max(x + i % SIDE - RADIUS, 0), width - 1)
        value = src[row, column, channel]
        # An insertion sort is enough for so few values.
        for j in range(i):
            window[j], value = min(window[j], value), max(window[j], value)
        window[i] = value
    dst[y, x, channel] = window[len(window) // 2]


def speckled_rings(width=320, height=240):
    y, x = np.indices((height, width))
    phase = np.hypot(x - width / 2, y - height / 2)[..., None] / (7, 9, 11)
    pixels = (127.5 * (1 + np.sin(phase))).astype(np.uint8)
    pixels[np.random.default_rng(0).random((height, width)) < 0.05] = 255
    return Image.fromarray(pixels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", help="by default, rings with white speckles")
    parser.add_argument("-o", "--output", default="filtered.png")
    arguments = parser.parse_args()
    picture = (
        Image.open(arguments.picture).convert("RGB") if arguments.picture else speckled_rings()
    )

    src = np.asarray(picture)
    dst = np.empty_like(src)
    median.over(3, picture.width, picture.height)(src, dst)

    np.testing.assert_array_equal(dst, picture.filter(ImageFilter.MedianFilter(SIDE)))
    Image.fromarray(dst).save(arguments.output)
    print(f"Passed on {oc.device().name}: wrote {arguments.output}")
