"""What apps/camera should make of a mosaic, in NumPy."""

import numpy as np

# The filters of Malvar, He and Cutler, in 16ths: the upper left quarter of each.
QUARTERS = {
    "own": [[0, 0, 0], [0, 0, 0], [0, 0, 16]],
    "green": [[0, 0, -2], [0, 0, 4], [-2, 4, 8]],
    "across": [[0, 0, 1], [0, -2, 0], [-2, 8, 10]],
    "down": [[0, 0, -2], [0, -2, 8], [1, 0, 10]],
    "diagonal": [[0, 0, -3], [0, 4, 0], [-3, 0, 12]],
}
SITES = {
    (0, 0): ["own", "green", "diagonal"],
    (0, 1): ["across", "own", "down"],
    (1, 0): ["down", "own", "across"],
    (1, 1): ["diagonal", "green", "own"],
}


def develop(raw):
    """`raw` has an even width and height. The result is not rounded."""
    gains = np.full(raw.shape, 256)
    for p in (0, 1):
        gains[p::2, p::2] = round(256 * raw[p::2, 1 - p :: 2].sum() / raw[p::2, p::2].sum())
    balanced = np.minimum(raw * gains >> 12, 4095)
    windows = np.lib.stride_tricks.sliding_window_view(balanced, (5, 5))

    rgb = np.zeros((*windows.shape[:2], 3), int)
    for (y, x), names in SITES.items():
        filters = [np.pad(QUARTERS[name], (0, 2), "reflect") for name in names]
        rgb[y::2, x::2] = np.einsum("yxij,cij->yxc", windows[y::2, x::2], filters)
    linear = np.clip((rgb + 8) >> 4, 0, 4095) / 4095
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
