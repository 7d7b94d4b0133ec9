"""Runs `arenite test` for `pio test`, and gives PlatformIO one result per golden case."""

import json
import subprocess
from pathlib import Path
from typing import Any

import click
from platformio.public import TestCase, TestRunnerBase, TestStatus
from platformio.test.exception import UnitTestSuiteError

EMULATE = "emulate"  # as a test port, it boots the board under QEMU
STATUSES = {"passed": TestStatus.PASSED, "failed": TestStatus.FAILED, "skipped": TestStatus.SKIPPED}


class CustomTestRunner(TestRunnerBase):  # type: ignore[misc]
    def stage_uploading(self) -> Any:
        if self.get_test_port() != EMULATE:
            return super().stage_uploading()
        return None if self.options.without_building else self.run_project_targets(["buildprog"])

    def stage_testing(self) -> None:
        if self.options.without_testing:
            return
        click.secho("Testing...", bold=True)
        environment = self.test_suite.env_name
        folder = Path(self.project_config.get("platformio", "build_dir"), environment)
        port = self.get_test_port() or self.options.upload_port
        port = port or self.project_config.get(f"env:{environment}", "upload_port")
        command = [
            *self.platform.arenite(environment, "test"),
            *(self.options.program_args or ()),
            *(["--emulate"] if port == EMULATE else ["--port", port] if port else []),
            *(["--firmware", str(folder)] if any(folder.glob("*.hex")) else []),
            "--json",
        ]
        finished = subprocess.run(command, capture_output=True, text=True)
        for run in json.loads(finished.stdout)["runs"] if finished.stdout else ():
            for case in run["cases"]:
                status = STATUSES.get(case["status"], TestStatus.ERRORED)
                message = " ".join(case["message"].split())
                error = UnitTestSuiteError(message) if status == TestStatus.ERRORED else None
                result = TestCase(
                    case["name"], status, message or None, duration=case["seconds"], exception=error
                )
                self.test_suite.add_case(result)
                if case["status"] != "not_run":
                    click.echo(result.humanize())
        if finished.returncode not in (0, 1) or not finished.stdout:  # pio would call that a pass
            raise UnitTestSuiteError(finished.stderr.strip())
