"""Flashing by copying a file to a board's USB drive."""

import fnmatch
import os
from pathlib import Path

import psutil

from arenite.errors import BoardError

DISKS_BY_ID = Path("/dev/disk/by-id")  # on Linux, these names hold USB serial numbers


def mounted_drives(label: str) -> dict[Path, Path]:
    """From mount point to device, for drives whose label matches. A desktop that finds a label
    taken adds a number to it."""
    return {
        Path(partition.mountpoint): Path(partition.device)
        for partition in psutil.disk_partitions()
        if fnmatch.fnmatch(Path(partition.mountpoint).name.upper(), f"{label.upper()}*")
    }


def _identity(mount: Path, device: Path) -> str:
    """Text in which the drive's serial number appears, if anything here knows it."""
    links = [link.name for link in DISKS_BY_ID.glob("usb-*") if link.resolve() == device]
    pages = [mount / name for name in ("DETAILS.TXT", "MBED.HTM") if (mount / name).is_file()]
    return " ".join([*links, *(page.read_text(errors="replace") for page in pages)]).lower()


def find_drive(label: str, serial: str, only_board: bool) -> Path:
    """The drive with this serial number, or the only drive if there is `only_board` of its kind."""
    drives = mounted_drives(label)
    matches = [
        m for m, device in drives.items() if serial.lower().lstrip("0") in _identity(m, device)
    ]
    if not matches and only_board:
        matches = list(drives)
    if len(matches) != 1:
        seen = ", ".join(map(str, drives)) or f"none named {label} is mounted"
        raise BoardError(
            f"cannot tell which drive has serial {serial} ({seen}), so nothing was flashed. "
            "Mount it, or name it with --drive."
        )
    return matches[0]


def copy_to_drive(image: Path, drive: Path) -> None:
    try:
        with (drive / f"firmware{image.suffix}").open("wb") as file:
            file.write(image.read_bytes())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise BoardError(
            f"copying to {drive} failed: {error.strerror}. Unplug the board and try again. "
            f"{complaint(drive)}".strip()
        ) from None


def complaint(drive: Path) -> str:
    """What the board's drive has to say about the last copy."""
    try:
        said = (drive / "FAIL.TXT").read_text(errors="replace")
    except OSError:
        return ""
    return f"Its FAIL.TXT says: {' '.join(said.split())}"
