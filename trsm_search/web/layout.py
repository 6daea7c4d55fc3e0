"""Where things go in a picture. Places are percentages, so that a picture can stretch while its text keeps its size."""

from collections.abc import Sequence
from typing import NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def treemap(sizes: Sequence[int], shape: float) -> list[Box]:
    """Boxes with areas in proportion to some positive sizes, largest first, that fill a picture `shape` times as wide
    as it is high. This is the squarified layout: a row grows for as long as that makes its boxes squarer."""
    total = sum(sizes)
    areas = [size * shape / total for size in sizes]
    x, y, boxes = 0.0, 0.0, list[Box]()
    while areas:
        is_wide, side = shape - x >= 1 - y, min(shape - x, 1 - y)
        count = 1
        while count < len(areas) and _elongation(areas[: count + 1], side) <= _elongation(areas[:count], side):
            count += 1
        row, areas = areas[:count], areas[count:]
        depth, along = sum(row) / side, 0.0
        for length in (area / depth for area in row):
            boxes.append(Box(x, y + along, depth, length) if is_wide else Box(x + along, y, length, depth))
            along += length
        x, y = (x + depth, y) if is_wide else (x, y + depth)
    return [Box(100 * box.x / shape, 100 * box.y, 100 * box.width / shape, 100 * box.height) for box in boxes]


def _elongation(row: list[float], side: float) -> float:
    square = (sum(row) / side) ** 2
    return max(max(row) / square, square / min(row))
