"""What an environment does as seen from outside its wrappers.

We do not guess what a wrapper does from its name. We make the unwrapped environment play each line of its table in
turn, and watch what comes out of the wrappers.
"""

import copy
from contextlib import suppress
from typing import Any, NamedTuple

from tqdm import tqdm

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.sandbox import layers, sandbox
from rewardlab.adapters.gym.tables import Outcome, Table, live_states, plain_reward
from rewardlab.tasks.dynamics import Action, State, as_state


class Seen(NamedTuple):
    """The `table` in terms of the observations and actions that an agent deals in.

    `names` gives the observation for each of the unwrapped environment's states, and `inner_actions` the action that
    reaches that environment for each of the agent's, where it is always the same one.
    """

    table: Table
    names: dict[State, State]
    inner_actions: dict[Action, Action]


class _Unavailable(Exception):
    """The wrappers passed on an action that the table does not have in this state."""


def acting_wrappers(env: Any) -> list[Any]:
    """The wrappers, innermost first, other than the ones that `gym.make` puts on every environment."""
    outside = layers(env)[:-1]
    if not outside:
        return []
    from gymnasium import wrappers

    usual = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
    return [layer for layer in reversed(outside) if type(layer) not in usual]


def refusal(env: Any, evidence: str) -> ValueError:
    """The error for an environment that no table describes."""
    culprits = [type(layer).__name__ for layer in acting_wrappers(env)]
    if culprits:
        return ValueError(
            f"{' or '.join(culprits)} may change rewards, moves or observations in a way that no table holds, such as "
            f"by chance or by remembering earlier steps. {evidence} For the table as it stands, pass the environment "
            "inside the wrapper. If the wrapper only counts steps, time_limit=True can take its place."
        )
    return ValueError(
        f"{type(env.unwrapped).__name__} does not do what its table says. {evidence} Turn off whatever the table "
        "leaves out, or write the true rows for rl.Dynamics."
    )


class Director:
    """Takes over the unwrapped environment, which must be in a sandbox, and tells it where to start and how to move."""

    def __init__(self, env: Any, core: Core) -> None:
        self.env, self.core, self.inner = env, core, env.unwrapped
        self._real_reset, self._real_step = self.inner.reset, self.inner.step
        self.inner.reset, self.inner.step = self._reset, self._step
        self.state: State = None
        self.taken: list[tuple[Action, list[Outcome]]] = []
        self._placing = False
        self._line: int | None = None
        self._info: dict[str, Any] = {}
        ended = {o.next_state for row in core.table.values() for lines in row.values() for o in lines if o.terminated}
        self._over = ended - set(live_states(core.table, core.start or ()))

    def start_in(self, state: State) -> State | None:
        """Reset into `state`, and give the observation. That is None if a wrapper moved the start somewhere else."""
        self.state, self._placing = state, True
        observation, _ = self.env.reset()
        self._placing = False
        held = [as_state(getattr(self.inner, name)) for name in self.core.fields]
        self.core.place(self.inner, state)
        has_moved = held != [as_state(getattr(self.inner, name)) for name in self.core.fields]
        return None if has_moved else as_state(observation)

    def play(self, action: Action, line: int) -> tuple[State, Any, bool]:
        """Take a step that goes as this `line` of the table says, and give the observation, reward and termination."""
        self._line, self.taken = line, []
        observation, reward, done, *_ = self.env.step(action)
        self._line = None
        return as_state(observation), plain_reward(reward), bool(done)

    def _observation(self) -> Any:
        shown = self.core.observations.get(self.state)
        return self.state if shown is None else shown.copy()

    def _reset(self, **options: Any) -> Any:
        observation, info = self._real_reset(**options)
        self._info = self._info | info
        if self._placing:
            self.core.place(self.inner, self.state)
            observation = self._observation()
        return observation, info

    def _step(self, action: Any) -> Any:
        if self._line is None:
            return self._real_step(action)
        outcomes = self.core.table.get(self.state, {}).get(as_state(action))
        if outcomes is None:
            raise _Unavailable
        self.taken.append((as_state(action), outcomes))
        if self.core.fields and self.state not in self._over:  # an environment need not step once its episode is over
            self._info = self._real_step(action)[-1]
        _, self.state, reward, done = outcomes[self._line % len(outcomes)]
        self.core.place(self.inner, self.state)
        return self._observation(), copy.copy(reward), done, False, dict(self._info)


def look_through(env: Any, core: Core) -> Seen:
    """The table of `env`, whose unwrapped environment does as `core` says."""
    names: dict[State, State] = {}
    if acting_wrappers(env):
        with sandbox(env):
            env.reset(seed=0)
            try:
                table, inner_actions = _played(Director(env, core), names)
            except KeyError as error:
                raise refusal(env, f"It looked for {error}, which the table does not supply.") from error
    else:
        table = {
            state: {action: [o._replace(reward=plain_reward(o.reward)) for o in lines] for action, lines in row.items()}
            for state, row in core.table.items()
        }
        states = [*table, *(o.next_state for row in table.values() for lines in row.values() for o in lines)]
        names = {state: as_state(core.observations.get(state, state)) for state in dict.fromkeys(states)}
        inner_actions = {action: action for row in table.values() for action in row}

    renamed: Table = {}
    for state in (state for state in table if state in names):
        if names[state] in renamed:
            raise refusal(env, f"It gives the observation {names[state]!r} in more than one state, such as {state!r}.")
        renamed[names[state]] = {
            action: [outcome._replace(next_state=names[outcome.next_state]) for outcome in lines]
            for action, lines in table[state].items()
        }
    return Seen(renamed, names, inner_actions)


def _played(director: Director, names: dict[State, State]) -> tuple[Table, dict[Action, Action]]:
    """The table with the agent's actions and rewards. It fills in `names` as it goes."""
    space = director.env.action_space
    if not hasattr(space, "start") or space.shape != ():
        raise ValueError(f"A task needs a finite list of actions, and this environment's action space is {space}.")
    table: Table = {}
    passed_on: dict[Action, set[Action]] = {}
    for state in tqdm(director.core.table, desc="Reading the wrappers", unit=" states", delay=3, leave=False):
        table[state] = {}
        for action in range(int(space.start), int(space.start + space.n)):
            with suppress(_Unavailable):
                table[state][action] = _play_choice(director, state, action, names)
                passed_on.setdefault(action, set()).update(inner for inner, _ in director.taken)
    return table, {action: inner.pop() for action, inner in passed_on.items() if len(inner) == 1}


def _play_choice(director: Director, state: State, action: Action, names: dict[State, State]) -> list[Outcome]:
    """Each way in which `action` may go from `state`."""

    def name(state: State, observation: State) -> None:
        if names.setdefault(state, observation) != observation:
            evidence = f"In state {state!r} it gave the observation {names[state]!r}, and later {observation!r}."
            raise refusal(director.env, evidence)

    outcomes: list[Outcome] = []
    first_taken = None
    while True:
        observation = director.start_in(state)
        if observation is not None:
            name(state, observation)
        observation, reward, done = director.play(action, line=len(outcomes))
        step, inner = f"From state {state!r}, the action {action!r}", [inner for inner, _ in director.taken]
        if len(inner) > 1:
            raise refusal(director.env, f"{step} took {len(inner)} steps of the environment inside.")
        if first_taken not in (None, inner):
            raise refusal(director.env, f"{step} was passed on as {first_taken} once, and as {inner} another time.")
        first_taken = inner
        name(director.state, observation)
        if not inner:  # a wrapper answered for the environment, which stays where it is
            return [Outcome(1, state, reward, done)]
        lines = director.taken[0][1]
        outcomes.append(Outcome(lines[len(outcomes)].probability, director.state, reward, done))
        if len(outcomes) == len(lines):
            return outcomes
