"""What a kernel test is given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pytest

from arenite.builders.draft import Operand
from arenite.errors import (
    BoardError,
    DoesNotFitError,
    FaultError,
    InputError,
    KernelError,
    PrepareError,
)
from arenite.targets.base import Target, Transcript
from arenite.targets.station import Station
from arenite.tensor import Tensor
from arenite.testing.kernel_runner import KernelRunner
from arenite.testing.results import CaseResult


class Runner:
    """One target with one choice of `kernels`. `variant` names the kernel that ran last, and
    `instructions` and `cycles` are that invoke's, as KernelRunner has them."""

    def __init__(self, station: Station, kernels: str, fail_on_skip: bool) -> None:
        self.kernels = kernels
        self.variant: str | None = None
        self._station, self._fail_on_skip = station, fail_on_skip
        self._start_test()

    def _start_test(self) -> None:
        self._seen = CaseResult("", "", "passed")  # what the kernels have shown, in this test
        self.log = ""  # and their lines
        self.instructions: int | None = None
        self.cycles: int | None = None

    def _observe(self, transcript: Transcript, seconds: float | None) -> None:
        seen = self._seen
        self.log += transcript.log
        print(transcript.log, end="")  # for pytest to show with a failure
        self._seen = replace(
            seen,
            invoke_seconds=(seen.invoke_seconds or 0) + (seconds or 0) or None,
            instructions=(seen.instructions or 0) + (self.instructions or 0) or None,
            cycles=(seen.cycles or 0) + (self.cycles or 0) or None,
            stack_bytes=max(seen.stack_bytes or 0, transcript.stack_bytes) or None,
            dynamic_peak=max(seen.dynamic_peak or 0, transcript.dynamic_peak) or None,
        )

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
            self.instructions = self.cycles = None
            kernel = KernelRunner(
                operator, inputs, outputs, options=options, target=target, kernels=self.kernels
            )
            self.variant = kernel.variant
            if self.variant not in self._seen.kernels:
                self._seen.kernels.append(self.variant)
            try:
                results = kernel.invoke()
            except KernelError as error:
                if not isinstance(error, FaultError):  # after which the board has restarted
                    self._observe(target.transcript(), None)
                raise
            self.instructions, self.cycles = kernel.instructions, kernel.cycles
            self._observe(kernel._transcript, kernel._seconds[-1])
            return results

        try:
            return self._station.attempt(work)
        except (BoardError, InputError) as error:
            if isinstance(error, PrepareError) and error.status == "declined":
                pytest.skip(str(error))
            if not isinstance(error, DoesNotFitError) and not self._station.failure:
                raise
            problem = error
        if self._station.failure:
            self._seen = replace(self._seen, status="not_run")
        if self._station.failure or self._fail_on_skip:
            pytest.fail(f"not run on {self._station.setup.label}: {problem}", pytrace=False)
        pytest.skip(str(problem))
