"""`arenite boards`"""

from argparse import Namespace
from dataclasses import asdict

from arenite.analysis.board_check import check_board
from arenite.cli import exit_codes
from arenite.cli.common import one_setup, table, write_json
from arenite.errors import InputError
from arenite.formats.board_manifest import Board, find_board, shipped_boards
from arenite.targets.connect import open_board
from arenite.targets.serial import ports


def run(args: Namespace) -> int:
    if args.check:
        return _check(args)
    boards = [*map(find_board, args.board)] if args.board else shipped_boards()
    attached = [
        {**asdict(port), "boards": [board.name for board in boards if port.may_be(board)]}
        for port in ports.usb_ports()
    ]
    if write_json(args, {"boards": [*map(_describe, boards)], "attached": attached}):
        return 0
    for board in boards:
        manifest = board.manifest
        memory = f"{manifest.flash.bytes // 1024:,} KB flash, {manifest.ram.bytes // 1024:,} KB RAM"
        print(f"{board.name}: {manifest.title}; {manifest.core}, {memory}")
        for line in manifest.verified or ("Its manifest does not say how it has been verified.",):
            print(f"  - {line}")
    rows = [(p["device"], p["usb_id"], p["serial"], ", ".join(p["boards"])) for p in attached]
    print(
        f"\n{table(('Plugged in', 'USB id', 'Serial', 'May be'), rows)}"
        if rows
        else "\nNo USB serial port is plugged in."
    )
    return 0


def _describe(board: Board) -> dict[str, object]:
    manifest = board.manifest
    return {
        "name": board.name,
        "title": manifest.title,
        "core": manifest.core,
        "flash_bytes": manifest.flash.bytes,
        "ram_bytes": manifest.ram.bytes,
        "baud": manifest.baud,
        "emulate": bool(manifest.emulator),
        "verified": manifest.verified,
    }


def _check(args: Namespace) -> int:
    setup = one_setup(args)
    if setup.is_host:
        raise InputError("--check needs a board. Give --board, --port or --serial.")
    target = open_board(setup)
    with target:
        about = {
            k: getattr(target, k) for k in ("board", "where", "build_id", "clock_hz", "reset_cause")
        }
        findings = list(check_board(target))
    if not write_json(args, {**about, "checks": [*map(asdict, findings)]}):
        verdicts = {True: "passed", False: "FAILED", None: "not tested"}
        print(f"{target}, build {target.build_id}, last reset: {about['reset_cause']}")
        print(table(("", "", ""), [(f.name, verdicts[f.passed], f.detail) for f in findings]))
    return (
        exit_codes.FAILED
        if any(finding.passed is False for finding in findings)
        else exit_codes.PASSED
    )
