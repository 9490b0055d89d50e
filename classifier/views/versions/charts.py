"""The coordinates of a report's two charts, which `versions/report/chart.html` draws."""

import math
from collections.abc import Callable, Sequence
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 48, 466, 12, 232
# A bin with fewer texts than this says little, and is drawn hollow and unjoined.
SOLID_FROM = 20


def reliability_chart(bins: Sequence[dict[str, Any]]) -> dict[str, Any]:
    x, ticks = _scale(0, 1, LEFT, RIGHT), [step / 5 for step in range(6)]
    chart = _chart(bins, [x(row["confidence"]) for row in bins], ticks)
    return chart | {"across": [(x(tick), f"{tick:.0%}") for tick in ticks], "diagonal": True}


def curve_chart(points: Sequence[dict[str, Any]]) -> dict[str, Any]:
    x = _scale(math.log(points[0]["size"]), math.log(points[-1]["size"]), LEFT + 24, RIGHT - 16)
    places = [x(math.log(point["size"])) for point in points]
    low = min(point["interval"][0] for point in points)
    high = max(point["interval"][1] for point in points)
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2) if high - low <= step * 5)
    ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
    across = [(place, f"{point['size']:,}") for place, point in zip(places, points, strict=True)]
    return _chart(points, places, ticks) | {"across": across}


def _chart(rows: Sequence[dict[str, Any]], places: list[int], ticks: list[float]) -> dict[str, Any]:
    y = _scale(ticks[0], ticks[-1], BOTTOM, TOP)
    points = [
        row
        | {"x": x, "y": y(row["accuracy"]), "solid": row["count"] >= SOLID_FROM}
        | {"low": y(row["interval"][0]), "high": y(row["interval"][1])}
        for row, x in zip(rows, places, strict=True)
    ]
    return {
        "left": LEFT,
        "right": RIGHT,
        "top": TOP,
        "bottom": BOTTOM,
        "up": [(y(tick), f"{tick:.0%}") for tick in ticks],
        "points": points,
        "line": " ".join(f"{point['x']},{point['y']}" for point in points if point["solid"]),
    }


def _scale(low: float, high: float, start: int, end: int) -> Callable[[float], int]:
    return lambda value: round(start + (value - low) / (high - low) * (end - start))
