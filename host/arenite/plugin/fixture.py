"""What a kernel test is given."""

from collections.abc import Mapping, Sequence
from typing import Any

import pytest

from arenite.builders.draft import Operand
from arenite.errors import BoardError, DoesNotFitError, InputError, PrepareError
from arenite.targets.base import Target
from arenite.targets.station import Station
from arenite.tensor import Tensor
from arenite.testing.kernel_runner import KernelRunner


class Runner:
    """One target with one choice of `kernels`. `variant` names the kernel that ran last."""

    def __init__(self, station: Station, kernels: str, fail_on_skip: bool) -> None:
        self.kernels = kernels
        self.variant: str | None = None
        self._station, self._fail_on_skip = station, fail_on_skip
        self.log = ""  # the kernels' lines, in this test
        self._used: list[str] = []
        self._not_run = False

    @property
    def target(self) -> Target:
        """For a KernelRunner of the test's own."""
        return self._station.open()

    def run(
        self, operator: str, *inputs: Operand, output: Tensor | None = None, **options: Any
    ) -> Tensor:
        """Prepares and invokes an operator of one output, as KernelRunner does."""
        __tracebackhide__ = True
        (result,) = self.run_many(operator, inputs, None if output is None else [output], options)
        return result

    def run_many(
        self,
        operator: str,
        inputs: Sequence[Operand],
        outputs: Sequence[Tensor] | None,
        options: Mapping[str, Any] | bytes | None = None,
    ) -> tuple[Tensor, ...]:
        """The test is skipped if the case is too big for the board, or the variant declines it."""
        __tracebackhide__ = True

        def work(target: Target) -> tuple[Tensor, ...]:
            kernel = KernelRunner(
                operator, inputs, outputs, options=options, target=target, kernels=self.kernels
            )
            self.variant = kernel.variant
            self._used += [] if self.variant in self._used else [self.variant]
            results = kernel.invoke()
            if target.program.folders:
                lines = target.transcript().log
                self.log += lines
                print(lines, end="")  # for pytest to show with a failure
            return results

        try:
            return self._station.attempt(work)
        except (BoardError, InputError) as error:
            if isinstance(error, PrepareError) and error.status == "declined":
                pytest.skip(str(error))
            if not isinstance(error, DoesNotFitError) and not self._station.failure:
                raise
            problem = error
        self._not_run = self._station.failure is not None
        if self._not_run or self._fail_on_skip:
            pytest.fail(f"not run on {self._station.setup.label}: {problem}", pytrace=False)
        pytest.skip(str(problem))
