"""`arenite build`"""

from argparse import Namespace

from arenite.chips.boards import find_board
from arenite.deploy.toolchains import own_kernels
from arenite.deploy.toolchains.cross import sizes
from arenite.deploy.toolchains.firmware import build_firmware
from arenite.targets.setup import Setup


def run(args: Namespace) -> int:
    setup = Setup(board=args.board, baud=args.baud)
    board = find_board(args.board)
    own = own_kernels.folders(args.kernel_dir)
    firmware = build_firmware(board, setup.baud, own).copy_to(args.output)
    used, flash, ram = sizes(firmware.file("elf")), board.manifest.flash, board.manifest.ram
    others = ".hex, .bin and .uf2" if "uf2" in firmware.suffixes else ".hex and .bin"
    print(f"{args.output / board.name}.elf, {others}: build {firmware.build_id}")
    print(f"flash  {used.flash:,} of {flash.bytes:,} bytes")
    print(f"RAM    {used.ram:,} of {ram.bytes:,} bytes; the rest holds the case under test")
    return 0
