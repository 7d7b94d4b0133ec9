"""Chips, from the file that describes each. docs/chips.md gives the keys."""

from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path

from arenite.chips.chip import Chip, ChipTiming
from arenite.chips.cores import CORES
from arenite.chips.pipelines import no_model_of
from arenite.errors import InputError, require_choice
from arenite.formats.settings import read_settings

VERSION = 1
EVERY_CHIP = "all"  # stands for the shipped ones, where several can be given
_SHIPPED = Path(__file__).with_name("datasheets")


@dataclass(frozen=True)
class Datasheet:
    """What there is to know of a chip for compiling, for fitting and for an estimate."""

    core: str
    flash_bytes: int
    ram_bytes: int
    timing: ChipTiming
    fast_ram_bytes: int = 0  # besides the other
    run_milliamps: float | None = None
    volts: float | None = None
    name: str = ""  # by default the file's
    sources: dict[str, str] = field(default_factory=dict)  # by key

    def __post_init__(self) -> None:
        require_choice("core", self.core, CORES)
        for key, least in ("flash_bytes", 1), ("ram_bytes", 1), ("fast_ram_bytes", 0):
            if getattr(self, key) < least:
                raise InputError(f"{key} is {getattr(self, key)}; it needs {least} or more.")
        for key, other in ("run_milliamps", "volts"), ("volts", "run_milliamps"):
            value = getattr(self, key)
            if value is None and getattr(self, other) is not None:
                raise InputError(f"{key} is missing. Energy needs both that and {other}.")
            if value is not None and not 0 < value < 100_000:
                raise InputError(f"{key} is {value}; it needs a number above 0 and below 100,000.")
        keys = {each.name for each in (*fields(self), *fields(self.timing))}
        if unknown := self.sources.keys() - keys:
            raise InputError(
                f"sources.{min(unknown)} is the source of no setting. Name it as its key is."
            )

    @property
    def chip(self) -> Chip:
        return Chip(self.core, self.timing)

    @property
    def run_watts(self) -> float | None:
        return self.run_milliamps * self.volts / 1000 if self.run_milliamps and self.volts else None


def shipped_chips() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def find_chip(name: str | PathLike[str], folder: Path = Path()) -> Datasheet:
    """`name` is that of a shipped chip, or the path of a file from `folder`."""
    shipped, path = shipped_chips(), folder / name
    if isinstance(name, str) and name.lower() in shipped:
        path = _SHIPPED / f"{name.lower()}.toml"
    elif not path.is_file():
        what = f"there is no chip {str(name)!r}."
        if name in CORES:
            what = f"{name} is a core, and not a chip. {no_model_of(str(name)) or ''}".strip()
        raise InputError(f"{what} Choose from {', '.join(shipped)}, or give a chip's TOML file.")
    found = read_settings(path, Datasheet, VERSION)
    return replace(found, name=found.name or path.stem)
