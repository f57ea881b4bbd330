"""A bonus for picking a passenger up, and the taxi that learns to collect it without driving anywhere."""

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, INK, ORANGE
from rewardlab.figures.shared import taxi_map
from rewardlab.figures.shared.layout import ends
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.task import Task, per_row
from rewardlab.worlds.small_taxi import FARES, taxi

LARGEST = 8


def pickup_bonus(task: Task | None = None) -> Explorer:
    """The best policy of a small taxi (any `rl.worlds.taxi(...)`), as a bonus is added to each pickup."""
    task = task or taxi()
    taxi_map.require_taxi(task.world)
    pickup = per_row(task.world, lambda state, action, next_state: action.startswith("pick up"), "pickup")
    honest = dict(solve(task).policy)
    plans = {"deliver": honest, "pick up, set down": honest | {("rank", who): "set down" for who in FARES}}

    def with_bonus(bonus: float) -> Task:
        return task.replace(reward=task.reward + bonus * pickup)

    lines = {name: [evaluate(with_bonus(b), plan).start_value for b in (0, LARGEST)] for name, plan in plans.items()}

    def draw(bonus: float) -> tuple[Figure, str]:
        best = solve(with_bonus(bonus))
        town = taxi_map.streets("What the taxi does")
        doing = taxi_map.follow(town, best.policy)
        taxi_map.places(town)

        chart = Panel(
            "What it is paid",
            x=axis("pickup bonus", 0, LARGEST),
            y=axis("value", *ends(v for line in lines.values() for v in line)),
        )
        for (name, values), colour in zip(lines.items(), (BLUE, ORANGE), strict=True):
            if colour == ORANGE and "set down" not in best.policy.values():
                continue  # the loop is a surprise until the taxi finds it
            chart.line([0, LARGEST], values, colour, name=name)
            chart.label(
                (LARGEST, values[1] if colour == ORANGE else values[0]),
                name,
                colour,
                "left",
                gap=20 if colour == ORANGE else 0,
            )
        chart.dots([bonus], [best.start_value], INK, 14)
        sentence = f"With a bonus of {show(bonus)}, the best policy {doing}. That is worth {show(best.start_value, 2)}."
        return figure(town, chart, height=200, widths=(1.6, 1), narrow=(190, 160)), sentence

    return explore(draw, bonus=Slider(0, LARGEST, step=0.25, value=0, label="Bonus for a pickup"))
