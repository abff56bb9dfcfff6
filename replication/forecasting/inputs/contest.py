"""An election: its units, their votes, its sides and its year."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from replication.election.college import College
from replication.election.units import NAMES
from replication.forecasting.inputs.names import find_democrat, find_home_states, find_us_unit, normalize_label


@dataclass(frozen=True, eq=False)
class Contest:
    units: tuple[str, ...]
    """Postal codes in a US presidential election; otherwise the table's own names."""
    college: College
    """It includes the holdovers."""
    sides: tuple[str, str]
    """Probabilities and margins are the first's."""
    year: int | None
    us: bool
    """Whether this is a US presidential election."""
    legislature: bool = False
    holdovers: tuple[int, int] = (0, 0)
    """Each side's seats that are not up for election."""
    election_day: date | None = None

    @property
    def noun(self) -> str:
        return "seat" if self.legislature else "state" if self.us else "unit"

    @property
    def democrat(self) -> int | None:
        """1 if the first side is the Democrat, 0 if the second is, and None if neither is."""
        return find_democrat(self.sides)

    @cached_property
    def names(self) -> list[str]:
        return [NAMES[unit] if self.us else unit for unit in self.units]

    @cached_property
    def home_states(self) -> list[str | None]:
        """The postal code of each unit's state. Outside the US, all are None."""
        return find_home_states(self.units)

    @cached_property
    def _unit_indices(self) -> dict[str, int]:
        by_code = {code: index for index, unit in enumerate(self.units) if (code := find_us_unit(unit))}
        return by_code | {normalize_label(unit): index for index, unit in enumerate(self.units)}

    def find_unit(self, name: str) -> int | None:
        """The index in `units` of the unit that `name` spells."""
        return self._unit_indices.get(normalize_label(name), self._unit_indices.get(find_us_unit(name) or "?"))
