"""The report's learning curves, as SVG."""

import math
from collections.abc import Sequence

from zhuyi.training.results.wording import Wording

Line = Sequence[tuple[float, float]]  # steps, and the values at them
Series = dict[str, Line]


def chart(
    title: str, series: Series, abandoned: Sequence[Line], blow_ups: Sequence[int], say: Wording
) -> str:
    """`blow_ups` are the steps at which the loss blew up, and `abandoned` the lines that led to them."""
    points = [point for line in (*series.values(), *abandoned) for point in line]
    x_ticks = _ticks(max([*(x for x, _ in points), *blow_ups], default=0) or 1)
    y_ticks = _ticks(max((y for _, y in points), default=0) or 1)

    def left(x: float) -> float:
        return round(50 + 390 * x / x_ticks[-1], 1)

    def top(y: float) -> float:
        return round(210 - 200 * y / y_ticks[-1], 1)

    def curve(line: Line, colour: str) -> str:
        path = " ".join(f"{left(x)},{top(y)}" for x, y in line)
        end = "".join(f'<circle cx="{left(x)}" cy="{top(y)}" r="3" fill="{colour}"/>' for x, y in line[-1:])
        return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>{end}'

    marks = [f'<text x="{left(x)}" y="226" text-anchor="middle">{x:,g}</text>' for x in x_ticks]
    marks.append(f'<text x="245" y="242" text-anchor="middle">{say("step")}</text>')
    for y in y_ticks:
        marks.append(f'<line x1="50" x2="440" y1="{top(y)}" y2="{top(y)}"/>')
        marks.append(f'<text x="44" y="{top(y) + 4}" text-anchor="end">{y:,g}</text>')
    marks += [f'<line class="blow-up" x1="{left(x)}" x2="{left(x)}" y1="10" y2="210"/>' for x in blow_ups]
    marks += [curve(line, "var(--failed)") for line in abandoned]
    colours = {name: f"var(--line{index})" for index, name in enumerate(series)}
    marks += [curve(line, colours[name]) for name, line in series.items()]
    colours |= {say("blew_up"): "var(--failed)"} if blow_ups else {}
    legend = "".join(
        f' <span style="color: {colour}">{name}</span>' for name, colour in colours.items() if name
    )
    svg = f'<svg viewBox="0 0 460 246" role="img" aria-label="{title}">{"".join(marks)}</svg>'
    return f"<figure><figcaption>{title}{legend}</figcaption>{svg}</figure>"


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0 to `highest` or just past it."""
    magnitude = 10.0 ** math.floor(math.log10(highest / 5))
    gap = next(factor * magnitude for factor in (1, 2, 5, 10) if 5 * factor * magnitude >= highest * 0.999)
    return [index * gap for index in range(math.ceil(highest / gap) + 1)]
