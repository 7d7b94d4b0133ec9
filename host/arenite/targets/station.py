"""One target over a whole run: opened on first use, and brought back after a link failure."""

from collections.abc import Callable
from typing import TypeVar

from arenite.errors import BoardError, InputError, LinkError
from arenite.targets.base import Target
from arenite.targets.connect import open_target
from arenite.targets.setup import Setup

T = TypeVar("T")

REPLAYS = 2


class Station:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.target: Target | None = None
        self.failure: BoardError | InputError | None = None  # why it has been given up
        self.replays = 0

    def close(self) -> None:
        if self.target:
            self.target.close()

    def open(self) -> Target:
        """Raises the failure, once the station has been given up."""
        if self.failure:
            raise self.failure.with_traceback(None)
        try:
            self.target = self.target or open_target(self.setup)
        except (BoardError, InputError) as error:
            self.failure = error
            raise
        return self.target

    def attempt(self, work: Callable[[Target], T]) -> T:
        """Runs `work`; after a link failure, again from its start, a few times at most."""
        target = self.open()
        failures: list[BoardError] = []
        while len(failures) <= REPLAYS and all(isinstance(f, LinkError) for f in failures):
            try:
                if failures:
                    self.replays += 1
                    target.recover()
                return work(target)
            except BoardError as error:
                failures.append(error)
        self.failure = failures[0] if isinstance(failures[-1], LinkError) else failures[-1]
        raise self.failure
