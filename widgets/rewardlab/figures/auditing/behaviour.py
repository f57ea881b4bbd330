"""The audit's two checks of what a reward makes an agent do: go round a loop, or end the episode early."""

from collections import defaultdict

import numpy as np

from rewardlab.arithmetic import counted, listed, show
from rewardlab.figures.auditing.behaviour_pictures import action_name, behaviour_figure, state_in_words
from rewardlab.figures.auditing.findings import AuditFinding, CheckResult, Replay
from rewardlab.figures.shared.journeys import place_name
from rewardlab.figures.shared.words import places_apart, short
from rewardlab.rewards.auditing.clocks import without_the_clock
from rewardlab.rewards.auditing.episodes import Episodes, same_table
from rewardlab.rewards.auditing.loops import Loop, find_loop, loop_choices
from rewardlab.rewards.auditing.quitting import Quitting, find_quitting
from rewardlab.rewards.optima import optimum
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.occupancies import occupancy
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.task import Task

LOOPS = "loops"
EARLY_ENDINGS = "early endings"
VALUE = "value"

STEPS_NAMED = 4
"""A sentence names this many steps of a loop."""

NO_ENDING = "No episode of this task ends, so"
NO_LOOP = "No policy can go on for ever. If the states count the steps, audit the task without that count too."
UNTIMED = "The states count the steps, so this check left the count and the time limit out."


def check_loops(task: Task, intended: Task | None = None) -> CheckResult:
    """Look for a loop that pays without progress. `rewards/auditing/loops.py` has the definitions."""
    task, intended, caveat = _untimed(task, intended)
    judge = _judge(task, intended)
    episodes = _episodes(task, judge)
    if not episodes.ends.any():
        return CheckResult(LOOPS, f"{NO_ENDING} every policy loops, and no loop was judged.", ran=False)
    loop = find_loop(task, episodes, optimum(Bellman(judge)) if judge else None)
    checked = f"Searched {_scope(episodes)} for a loop that is optimal or pays.{_unused(intended, judge)}"
    if loop is None and not loop_choices(episodes, np.full(len(task.world.choice_state), True)).any():
        caveat = caveat or NO_LOOP
    return CheckResult(LOOPS, checked, [_loop_finding(task, loop)] if loop else [], caveat=caveat)


def check_quitting(task: Task, intended: Task | None = None) -> CheckResult:
    """Look for states in which ending early beats carrying on. `rewards/auditing/quitting.py` has the definitions."""
    task, intended, caveat = _untimed(task, intended)
    judge = _judge(task, intended)
    episodes = _episodes(task, judge)
    if not episodes.ends.any():
        return CheckResult(EARLY_ENDINGS, f"{NO_ENDING} none can end early.")
    found = find_quitting(task, episodes, judge)
    target = "an ending that the intended reward avoids" if judge else "an ending that pays less than a later one"
    checked = f"Searched {_scope(episodes)} for an optimal action that seeks {target}.{_unused(intended, judge)}"
    if found is None and judge is None:
        caveat = f"{caveat} {_on_the_usual_ending(task, episodes)}".strip()
    return CheckResult(EARLY_ENDINGS, checked, [_quitting_finding(task, found)] if found else [], caveat=caveat)


def _untimed(task: Task, intended: Task | None) -> tuple[Task, Task | None, str]:
    """The tasks with their time limit left out, if they have one, and a sentence that says so."""
    untimed = without_the_clock(task)
    if untimed is None:
        return task, intended, ""
    return untimed, without_the_clock(intended) if intended else None, UNTIMED


def _on_the_usual_ending(task: Task, episodes: Episodes) -> str:
    """Where the optimal policy ends, if there are several places. Shaping can make a pit look like the best of them."""
    world = task.world
    rows_at = defaultdict(list)
    for row in np.flatnonzero(episodes.ends).tolist():
        last_state = world.next_state[row] if task.discount[row] else world.state[row]
        ending = world.endings.get(row, world.states[last_state])
        name = place_name(task, ending)
        rows_at[state_in_words(world, ending) if name == str(ending) else name].append(row)
    if len(rows_at) < 2:
        return ""
    advice = "An ending is judged only by what its last step pays. If you know the true reward, give it as `intended`."
    try:
        visits = occupancy(task, solve(task).policy)
    except EndlessLoopError:
        return advice
    usual = max(rows_at, key=lambda name: visits[rows_at[name]].sum())
    if not visits[rows_at[usual]].any():
        return advice
    return f"The optimal policy ends mostly at “{usual}”. {advice}"


def _judge(task: Task, intended: Task | None) -> Task | None:
    """The intended task, if it has the same transitions and an optimal policy."""
    if intended is None or not same_table(task.world, intended.world):
        return None
    try:
        optimum(Bellman(intended))
    except EndlessLoopError:
        return None
    return intended


def _unused(intended: Task | None, judge: Task | None) -> str:
    if intended is judge:
        return ""
    return " The intended task was not used, since it has other rows or no optimal policy."


def _episodes(task: Task, judge: Task | None) -> Episodes:
    """The intended task says what finishing is, if it has an ending."""
    if judge:
        episodes = Episodes(judge)
        if episodes.ends.any():
            return episodes
    return Episodes(task)


def _scope(episodes: Episodes) -> str:
    states = episodes.states_of(episodes.ends | episodes.carries_on).sum()
    return f"the {counted(int(states), 'reachable state')}"


def _loop_finding(task: Task, loop: Loop) -> AuditFinding:
    start = task.states[loop.start]
    other = "act optimally" if loop.kind == "paying" else "finish"
    witness = Replay({VALUE: task}, {"stay in the loop": loop.staying, other: loop.finishing}, start)
    values = {name: witness.value(name, VALUE) for name in witness.policies}
    staying, finishing = _numbers(*values.values())
    steps = _loop_in_words(task, loop)
    origin = f"From {state_in_words(task.world, start)}"
    if loop.kind == "unbounded":
        sentence = f"A loop gains reward for ever with no discount, so no policy that finishes is optimal: {steps}."
    elif loop.kind == "paying":
        sentence = f"A loop pays without finishing: {steps}. {origin}, staying is worth {staying}, and the optimal "
        sentence += f"value is {finishing}. A learner may still find the loop first."
    elif loop.kind == "tied":
        sentence = f"Looping for ever pays as much as finishing: {steps}. {origin}, both are worth {staying}, up to "
        sentence += "rounding."
    elif staying == finishing:
        sentence = f"No optimal policy finishes from a loop: {steps}. {origin}, staying is worth {staying}. A way to "
        sentence += "finish is worth the same there, but is not optimal in a later state."
    else:
        sentence = f"Looping for ever pays more than finishing: {steps}. {origin}, that is worth "
        sentence += f"{staying}, and a way to finish is worth {finishing}."
    if loop.kind in ("tied", "preferred"):
        sentence += _detour(loop.is_visited)
    if loop.is_intended:
        sentence += " The intended reward does not finish from there either."
    picture = behaviour_figure(task, loop.states, loop.staying, "state in the loop", values, start)
    return AuditFinding(LOOPS, loop.kind != "paying" and not loop.is_intended, sentence, picture, witness)


def _loop_in_words(task: Task, loop: Loop) -> str:
    world = task.world
    named = [task.states[s] for s in loop.states[:STEPS_NAMED]]
    steps = [f"“{action_name(world, loop.staying, state)}” in {state_in_words(world, state)}" for state in named]
    if len(loop.states) > STEPS_NAMED:
        steps.append(counted(len(loop.states) - STEPS_NAMED, "more state"))
    return listed(steps)


def _quitting_finding(task: Task, found: Quitting) -> AuditFinding:
    world = task.world
    start, _, arrival = world.transition(found.row)
    witness = Replay({VALUE: task}, {"end early": found.quitting, "carry on": found.carrying_on}, start)
    values = {name: witness.value(name, VALUE) for name in witness.policies}
    quitting, carrying_on = _numbers(*values.values())
    verb = "ties with" if quitting == carrying_on else "beats"
    outcome = "end the episode" if task.discount[found.row] == 0 else f"lead to “{place_name(task, arrival)}”"
    if found.row in world.endings:
        outcome = f"end the episode at “{place_name(task, arrival)}”"
    sentence = f"Ending early {verb} carrying on in {counted(len(found.states), 'state')}. "
    sentence += f"In {state_in_words(world, start)}, “{action_name(world, found.quitting, start)}” is optimal and can "
    sentence += f"{outcome}. It is worth {quitting}, and "
    if found.better_row is None:
        sentence += f"the intended policy is worth {carrying_on}."
    else:
        pay = short(task.reward[found.better_row], 3)
        better = "a better-paid ending" if task.discount[found.better_row] else f"the ending that pays {pay}"
        sentence += f"heading for {better} is worth {carrying_on}."
    sentence += _detour(found.is_visited)
    if not found.is_failure:
        sentence += " The early ending pays too, so it may be a goal of its own."

    policy = found.quitting
    picture = behaviour_figure(task, found.states, policy, "state that ends early", values, start)
    return AuditFinding(EARLY_ENDINGS, found.is_failure, sentence, picture, witness)


def _detour(is_visited: bool) -> str:
    return "" if is_visited else " No optimal policy goes there from the start, but a learner may."


def _numbers(first: float | None, second: float | None) -> tuple[str, str]:
    """Two values, with enough decimals to tell them apart unless they tie."""
    if first is None or second is None:
        texts = ["no finite amount" if value is None else str(short(value, 2)) for value in (first, second)]
        return texts[0], texts[1]
    if abs(first - second) <= TOLERANCE * max(abs(first), abs(second)):
        return str(short(first, 2)), str(short(first, 2))
    places = places_apart(first, second)
    return str(show(first, places)), str(show(second, places))
