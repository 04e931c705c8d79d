"""The colours that the page and the plots share."""

import colorsys

from nodesure.record import REVIEW, SURE, UNKNOWN

STATUS_COLOURS = {SURE: "#2a9d8f", REVIEW: "#e99a28", UNKNOWN: "#7d8597"}
CONFIDENCE_RAMP = ("#a8202a", "#e2602f", "#f2b63c", "#6fc2b0", "#1f62a8")
ABSENT = "#d5d9e0"

_FIRST = "3b75c4 ee8434 3aa667 d1495b 8e63ce 1fb0c4 c9a818 e377b8 8a5a3c 7fa32b 24456e 8f2d56"
_GOLDEN_TURN = 0.618034  # successive hues stay far apart however many there are


def distinct_colours(count: int) -> list[str]:
    colours = _FIRST.split()[:count]
    for at in range(len(colours), count):
        channels = colorsys.hls_to_rgb(at * _GOLDEN_TURN % 1, 0.38 + 0.11 * (at % 3), 0.6)
        colours.append(bytes(round(255 * channel) for channel in channels).hex())
    return [f"#{colour}" for colour in colours]
