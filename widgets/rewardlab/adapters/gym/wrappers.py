"""What an environment does as seen from outside its wrappers.

We do not guess what a wrapper does from its name. We make the unwrapped environment play each outcome in its table in
turn, and watch what comes out of the wrappers.
"""

from contextlib import suppress
from typing import Any, NamedTuple

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.director import Director, Played, UnavailableActionError
from rewardlab.adapters.gym.sandbox import layers, sandbox
from rewardlab.adapters.gym.tables import Outcome, Table, all_outcomes, describe_choice, plain_reward
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Action, State, as_state


class AgentView(NamedTuple):
    """An environment in terms of the observations, actions and rewards that an agent deals in.

    Attributes
    ----------
    table : Table
    observations : dict
        The observation for each of the unwrapped environment's states.
    inner_actions : dict
        For each of the agent's actions, the one that reaches the unwrapped environment, if it is always the same.
    """

    table: Table
    observations: dict[State, State]
    inner_actions: dict[Action, Action]


def look_through(env: Any, core: Core) -> AgentView:
    """The agent's view of `env`, whose unwrapped environment does as `core` says."""
    if not acting_wrappers(env):
        return _view_without_wrappers(env, core)
    with sandbox(env):
        env.reset(seed=0)
        env.action_space.seed(0)  # a wrapper may draw from it
        try:
            return _WrapperReader(env, core).read()
        except KeyError as error:
            raise refusal(env, f"It looked for {error}, which the table does not supply.") from error


def acting_wrappers(env: Any) -> list[Any]:
    """The wrappers, innermost first, other than the ones that `gym.make` puts on every environment."""
    outside = layers(env)[:-1]
    if not outside:
        return []  # a plain holder of a table needs no Gymnasium
    from gymnasium import wrappers

    usual = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
    return [layer for layer in reversed(outside) if type(layer) not in usual]


def refusal(env: Any, evidence: str) -> ValueError:
    """The error for an environment that no table describes."""
    suspects = [type(layer).__name__ for layer in acting_wrappers(env)]
    if suspects:
        return ValueError(
            f"{' or '.join(suspects)} may change rewards, moves or observations in a way that no table holds, such as "
            f"by chance or by remembering earlier steps. {evidence} For the table as it stands, pass the environment "
            "inside the wrapper. If the wrapper only counts steps, time_limit=True can take its place."
        )
    return ValueError(
        f"{type(env.unwrapped).__name__} does not do what its table says. {evidence} Turn off whatever the table "
        "leaves out, or write the true rows for rl.Dynamics."
    )


def _view_without_wrappers(env: Any, core: Core) -> AgentView:
    next_states = [outcome.next_state for outcome in all_outcomes(core.table)]
    states = dict.fromkeys([*core.table, *next_states])
    observations = {state: as_state(core.observations.get(state, state)) for state in states}
    inner_actions = {}
    for actions in core.table.values():
        inner_actions.update({action: action for action in actions})
    return AgentView(_by_observation(env, core.table, observations), observations, inner_actions)


def _by_observation(env: Any, table: Table, observations: dict[State, State]) -> Table:
    """`table` with each state replaced by its observation, and with plain rewards."""
    renamed: Table = {}
    for state, actions in table.items():
        if state not in observations:
            continue
        observation = observations[state]
        if observation in renamed:
            raise refusal(env, f"It gives the observation {observation!r} in more than one state, such as {state!r}.")
        renamed[observation] = {}
        for action, outcomes in actions.items():
            renamed[observation][action] = [
                Outcome(probability, observations[next_state], plain_reward(reward), terminated)
                for probability, next_state, reward, terminated in outcomes
            ]
    return renamed


class _WrapperReader:
    """Plays every outcome of every action in every state, and records what the wrappers make of it."""

    def __init__(self, env: Any, core: Core) -> None:
        self.env = env
        self.core = core
        self.director = Director(env, core)
        self.observations: dict[State, State] = {}
        self.passed_on: dict[Action, set[Action]] = {}

    def read(self) -> AgentView:
        actions = self._agent_actions()
        table: Table = {}
        for state in counting(self.core.table, "states"):
            table[state] = {}
            for action in actions:
                with suppress(UnavailableActionError):
                    table[state][action] = self._outcomes(state, action)

        inner_actions = {action: inner.pop() for action, inner in self.passed_on.items() if len(inner) == 1}
        return AgentView(_by_observation(self.env, table, self.observations), self.observations, inner_actions)

    def _agent_actions(self) -> range:
        space = self.env.action_space
        if not hasattr(space, "start") or space.shape != ():
            raise ValueError(f"A task needs a finite list of actions, and this environment's action space is {space}.")
        return range(int(space.start), int(space.start + space.n))

    def _outcomes(self, state: State, action: Action) -> list[Outcome]:
        """Each way in which the agent's `action` may go from `state`, with the wrappers' reward and termination."""
        played = self._play(state, action, outcome_number=0, expected=None)
        if not played.inner_actions:  # a wrapper answered for the environment, which stays where it is
            return [Outcome(1, state, played.reward, played.terminated)]

        inner_action = played.inner_actions[0]
        outcomes = []
        for number, inner in enumerate(self.core.table[state][inner_action]):
            if number > 0:
                played = self._play(state, action, number, expected=[inner_action])
            outcomes.append(Outcome(inner.probability, inner.next_state, played.reward, played.terminated))
        self.passed_on.setdefault(action, set()).add(inner_action)
        return outcomes

    def _play(self, state: State, action: Action, outcome_number: int, expected: list[Action] | None) -> Played:
        """One step from `state`. The wrappers may pass on one action, which must be the `expected` one, if any."""
        first_observation = self.director.start_in(state)
        if first_observation is not None:
            self._record_observation(state, first_observation)

        played = self.director.play(action, outcome_number)
        passed_on = played.inner_actions
        if len(passed_on) > 1:
            evidence = f"{describe_choice(state, action)} took {len(passed_on)} steps of the environment inside."
            raise refusal(self.env, evidence)
        if expected is not None and passed_on != expected:
            evidence = f"was passed on as {expected} once, and as {passed_on} another time."
            raise refusal(self.env, f"{describe_choice(state, action)} {evidence}")
        self._record_observation(self.director.state, played.observation)
        return played

    def _record_observation(self, state: State, observation: State) -> None:
        first = self.observations.setdefault(state, observation)
        if observation != first:
            raise refusal(self.env, f"In state {state!r} it gave the observation {first!r}, and later {observation!r}.")
