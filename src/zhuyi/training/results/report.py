"""A run for people to read: the model card, and a page with the learning curves."""

import math
from collections.abc import Sequence
from html import escape

import msgspec

from zhuyi import __version__
from zhuyi.config import Architecture
from zhuyi.corpus.pairs import counted
from zhuyi.models.settings import ModelSettings
from zhuyi.models.shapes import parameter_count
from zhuyi.models.store.description import outline
from zhuyi.training.budget import format_duration
from zhuyi.training.events import Progress
from zhuyi.training.optimisation.precision import uses_bfloat16
from zhuyi.training.ranks import Ranks
from zhuyi.training.state import Plan, State

Series = dict[str, Sequence[tuple[float, float]]]

_STYLE = """
:root { color-scheme: light dark; --line0: #2a78d6; --line1: #e0642f; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); gap: 1rem; }
figure { margin: 0; } figcaption { font-weight: 600; } figcaption span { font-weight: 400; margin-left: 1em; }
svg text { fill: currentColor; font-size: 11px; opacity: .75; } svg line { stroke: #8884; }
table { border-collapse: collapse; }
td, th { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top; }
code { overflow-wrap: anywhere; }
"""


def describe(config: Architecture) -> str:
    millions = parameter_count(config) / 1e6
    return f"{outline(config)}, {config.target_vocab_size:,} pieces, {millions:.2f}M parameters"


def announcement(plan: Plan, config: Architecture, ranks: Ranks) -> tuple[str, str]:
    """What a run says of its choices before the first step."""
    recipe = plan.recipe
    precision = "bfloat16" if uses_bfloat16(ranks.device, recipe.cpu_bfloat16) else "float32"
    return (
        f"Network: {describe(config)}, dropout {config.dropout:g}.",
        f"Recipe: {recipe.optimizer}, {recipe.schedule} schedule, "
        f"learning rate {recipe.learning_rate or 'as in the paper'}, "
        f"weight decay {recipe.weight_decay:g}, "
        f"{recipe.batch_tokens * recipe.accumulate:,} tokens a step, {plan.budget}, "
        f"on {ranks.device} in {precision} with {counted(ranks.threads, 'thread')}"
        f"{f', in each of {ranks.size} ranks' * (ranks.size > 1)}.",
    )


def _facts(plan: Plan, state: State, settings: ModelSettings) -> dict[str, str]:
    facts = {
        "Translates": ", ".join(f"{way.sources[0]} to {way.target}" for way in plan.directions),
        "Network": describe(settings.architecture),
        "Training": f"{plan.training_pairs:,} pairs, {state.step:,} steps, {format_duration(state.seconds)}"
        + ("" if state.finished else " (not finished)"),
    }
    if settings.origin:
        facts["Fine-tuned from" if plan.fine_tuning else "Encoder from"] = settings.origin
    if settings.licence:
        facts["Licence of that model"] = settings.licence
    if best := state.best:
        facts["Validation, greedy"] = f"BLEU {best.bleu:.1f}, chrF {best.chrf:.1f}, at step {best.step:,}"
    return facts


def model_card(plan: Plan, state: State, settings: ModelSettings) -> str:
    longest = max(direction.longest_source for direction in plan.directions)
    limits = "" if plan.fine_tuning else "It knows text like its training pairs and little else. "
    sections = [
        f"# {settings.name}",
        f"A translation model, trained with Zhuyi {__version__}. {plan.about}".strip(),
        "\n".join(f"- {name}: {fact}" for name, fact in _facts(plan, state, settings).items()),
        f"{limits}Sentences of over {longest} tokens are translated a clause at a time.",
        f"## Training command\n\n```\n{plan.command} {plan.budget}\n```",
    ]
    if state.scores:
        sections.append(
            "## Scores\n\n" + "\n".join(f"- {score} (`{score.signature}`)" for score in state.scores)
        )
    return "\n\n".join(sections) + "\n"


def report_page(plan: Plan, state: State, settings: ModelSettings) -> str:
    """One self-contained page."""
    steps = [event for event in state.history if isinstance(event, Progress)]
    checks = state.validations
    charts: dict[str, Series] = {
        "Loss per token": {
            "training": [(event.step, event.loss) for event in steps],
            "validation": [(event.step, event.loss) for event in checks],
        },
        "Validation score": {
            "BLEU": [(event.step, event.bleu) for event in checks],
            "chrF": [(event.step, event.chrf) for event in checks],
        },
        "Learning rate": {"": [(event.step, event.learning_rate) for event in steps]},
        "Target tokens per second": {"": [(event.step, event.tokens_per_second) for event in steps]},
    }
    facts = [*_facts(plan, state, settings).items(), *(("Score", str(score)) for score in state.scores)]
    samples = [("Source", check.sample_source) for check in checks[:1]]
    samples += [(f"Step {check.step:,}", check.sample_translation) for check in checks]
    chosen = msgspec.structs.asdict(settings.architecture) | msgspec.structs.asdict(plan.recipe)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(settings.name)}: training report</title><style>{_STYLE}</style>
<h1>{escape(settings.name)}</h1>
<p><code>{escape(f"{plan.command} {plan.budget}")}</code></p>
{_table(facts)}
<h2>Learning curves</h2>
<div class="charts">{"".join(_chart(title, series) for title, series in charts.items())}</div>
<h2>One sentence as it is learned</h2>
{_table(samples)}
<h2>Settings</h2>
{_table([(name, str(value)) for name, value in chosen.items()])}
</html>
"""


def _table(rows: Sequence[tuple[str, str]]) -> str:
    cells = (f"<tr><th>{escape(name)}</th><td>{escape(value)}</td></tr>" for name, value in rows)
    return f"<table>{''.join(cells)}</table>"


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0 to `highest` or just past it."""
    magnitude = 10.0 ** math.floor(math.log10(highest / 5))
    gap = next(factor * magnitude for factor in (1, 2, 5, 10) if 5 * factor * magnitude >= highest * 0.999)
    return [index * gap for index in range(math.ceil(highest / gap) + 1)]


def _chart(title: str, series: Series) -> str:
    points = [point for line in series.values() for point in line]
    x_ticks = _ticks(max((x for x, _ in points), default=0) or 1)
    y_ticks = _ticks(max((y for _, y in points), default=0) or 1)

    def left(x: float) -> float:
        return round(50 + 390 * x / x_ticks[-1], 1)

    def top(y: float) -> float:
        return round(210 - 200 * y / y_ticks[-1], 1)

    marks = [f'<text x="{left(x)}" y="226" text-anchor="middle">{x:,g}</text>' for x in x_ticks]
    marks.append('<text x="245" y="242" text-anchor="middle">step</text>')
    for y in y_ticks:
        marks.append(f'<line x1="50" x2="440" y1="{top(y)}" y2="{top(y)}"/>')
        marks.append(f'<text x="44" y="{top(y) + 4}" text-anchor="end">{y:,g}</text>')
    legend = ""
    for index, (name, line) in enumerate(series.items()):
        colour = f"var(--line{index})"
        path = " ".join(f"{left(x)},{top(y)}" for x, y in line)
        marks.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        marks += [f'<circle cx="{left(x)}" cy="{top(y)}" r="3" fill="{colour}"/>' for x, y in line[-1:]]
        legend += f'<span style="color: {colour}">{name}</span>'
    svg = f'<svg viewBox="0 0 460 246" role="img" aria-label="{title}">{"".join(marks)}</svg>'
    return f"<figure><figcaption>{title}{legend}</figcaption>{svg}</figure>"
