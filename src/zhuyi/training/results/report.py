"""A run for people to read: what it announces, the model card, and a page with the learning curves."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from string import Template

from zhuyi import __version__
from zhuyi.config import Architecture
from zhuyi.corpus.pairs import counted
from zhuyi.models.settings import ModelSettings
from zhuyi.training.events import Example, Progress, Validation
from zhuyi.training.optimisation.precision import uses_bfloat16
from zhuyi.training.ranks import Ranks
from zhuyi.training.results.charts import Series, chart
from zhuyi.training.results.used_settings import used_settings
from zhuyi.training.results.wording import CHINESE, ENGLISH, Wording
from zhuyi.training.state import Plan, State

Row = tuple[str, str]

_STEPS_SHOWN = 6  # of each example, besides the best


def describe(config: Architecture) -> str:
    return ENGLISH.network(config)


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


def _facts(plan: Plan, state: State, settings: ModelSettings, say: Wording) -> Iterator[Row]:
    ways = (say("direction", way.sources[0], way.target) for way in plan.directions)
    yield say("translates"), say("comma").join(ways)
    yield say("network"), say.network(settings.architecture)
    work = say("work", plan.training_pairs, state.step, say.duration(state.seconds))
    yield say("training"), work if state.finished else say("unfinished", work)
    if settings.origin:
        yield say("tuned_from" if plan.fine_tuning else "encoder_from"), settings.origin
    if settings.licence:
        yield say("licence"), settings.licence
    if (best := state.best) and plan.fine_tuning:  # which translates too few sentences for a BLEU
        yield say("best_loss"), say("loss_at", best.loss, best.step)
    elif best:
        yield say("best"), say("best_scores", best.bleu, best.chrf, best.step)


def _restarts(state: State, say: Wording) -> list[str]:
    return [
        say("gave_up" if each.rate_factor is None else "went_back", each.step, each.back_to, each.rate_factor)
        for each in state.restarts
    ]


def model_card(plan: Plan, state: State, settings: ModelSettings) -> str:
    longest = max(direction.longest_source for direction in plan.directions)
    limits = "" if plan.fine_tuning else "It knows text like its training pairs and little else. "
    sections = [
        f"# {settings.name}",
        f"A translation model, trained with Zhuyi {__version__}. {plan.about}".strip(),
        "\n".join(f"- {name}: {fact}" for name, fact in _facts(plan, state, settings, ENGLISH)),
        *_restarts(state, ENGLISH),
        f"{limits}Sentences of over {longest} tokens are translated a clause at a time.",
        f"## Training command\n\n```\n{plan.command} {plan.budget}\n```",
    ]
    if state.scores:
        sections.append(
            "## Scores\n\n" + "\n".join(f"- {score} (`{score.signature}`)" for score in state.scores)
        )
    return "\n\n".join(sections) + "\n"


def report_page(plan: Plan, state: State, settings: ModelSettings) -> str:
    """One self-contained page. It holds the report in both languages, and shows one."""
    frame = Template((files("zhuyi.training.results") / "report.html").read_text("utf-8"))
    return frame.substitute(
        title=escape(ENGLISH("title", settings.name)),
        english=_report(plan, state, settings, ENGLISH),
        chinese=_report(plan, state, settings, CHINESE),
    )


def _report(plan: Plan, state: State, settings: ModelSettings, say: Wording) -> str:
    facts = [*_facts(plan, state, settings, say), *((say("score"), say.score(each)) for each in state.scores)]
    restarts = "".join(f"<p>{line}</p>" for line in _restarts(state, say))
    examples = "".join(_table(rows) for rows in _examples(state, say))
    tables = (
        f"<div><h3>{say(name)}</h3>{_table(_values(part, say))}</div>"
        for name, part in used_settings(settings.architecture, plan.recipe).items()
    )
    return f"""<header><h1>{escape(say("title", settings.name))}</h1>
<button>{say("other_language")}</button></header>
<p><code>{escape(f"{plan.command} {plan.budget}")}</code></p>
{restarts and f'<div class="restarts">{restarts}<p>{say("restart_advice")}</p></div>'}
{_table(facts)}
<h2>{say("curves")}</h2>
<div class="columns">{"".join(_charts(state, say))}</div>
{examples and f'<h2>{say("examples")}</h2><div class="columns examples">{examples}</div>'}
<h2>{say("settings")}</h2>
<div class="columns settings">{"".join(tables)}</div>
"""


def _charts(state: State, say: Wording) -> Iterator[str]:
    steps = [event for event in state.history if isinstance(event, Progress)]
    checks = state.validations
    # For each chart and each of its lines: the events, and the field of theirs that is drawn.
    charts: dict[str, dict[str, tuple[Iterable[Progress | Validation], str]]] = {
        "loss": {say("training_line"): (steps, "loss"), say("validation_line"): (checks, "loss")},
        "validation_score": {"BLEU": (checks, "bleu"), "chrF": (checks, "chrf")},
        "learning_rate": {"": (steps, "learning_rate")},
        "speed": {"": (steps, "tokens_per_second")},
    }
    blow_ups = [restart.step for restart in state.restarts]
    for title, lines in charts.items():
        series: Series = {name: _points(events, field) for name, (events, field) in lines.items()}
        is_of_attempts = title in ("loss", "learning_rate")
        abandoned = [_points(restart.abandoned, title) for restart in state.restarts if is_of_attempts]
        yield chart(say(title), series, abandoned, blow_ups if is_of_attempts else [], say)


def _points(events: Iterable[Progress | Validation], field: str) -> list[tuple[float, float]]:
    return [(event.step, getattr(event, field)) for event in events]


def _examples(state: State, say: Wording) -> Iterator[list[Row]]:
    """For each sentence: its source, its reference, and its translations at a few steps."""
    checks = state.validations
    spread = {round(index * (len(checks) - 1) / (_STEPS_SHOWN - 1)) for index in range(_STEPS_SHOWN)}
    by_source: dict[str, dict[str, Example]] = {}
    for index, check in enumerate(checks):
        if index in spread or check == state.best:
            label = say("best_step" if check == state.best else "at_step", check.step)
            # A checkpoint of an earlier release has one sentence, and not its reference.
            for example in check.examples or [Example(check.sample_source, "", check.sample_translation)]:
                by_source.setdefault(example.source, {})[label] = example
    for source, versions in by_source.items():
        *_, latest = versions.values()
        reference = [(say("reference"), latest.reference)] if latest.reference else []
        yield [
            (say("source"), source),
            *reference,
            *((at, each.translation) for at, each in versions.items()),
        ]


def _values(settings: dict[str, object], say: Wording) -> Iterator[Row]:
    """As `--set` takes them."""
    for name, value in settings.items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        yield name, say("automatic") if value is None else text


def _table(rows: Iterable[Row]) -> str:
    cells = (f'<tr><th>{escape(name)}</th><td dir="auto">{escape(value)}</td></tr>' for name, value in rows)
    return f"<table>{''.join(cells)}</table>"
