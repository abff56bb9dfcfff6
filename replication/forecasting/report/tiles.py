"""The layout of the report's tile map of the US."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from replication.election.units import STATES
from replication.forecasting.inputs.names import find_us_unit, format_us_label

_WIDE_LAYOUT = """
AK .  NE1 NE2 NE3 .  .  .  ME1 ME2 ME
.  .  .   .   .   WI .  .  .   VT  NH
WA ID MT  ND  MN  IL MI .  NY  MA  .
OR NV WY  SD  IA  IN OH PA NJ  CT  RI
CA UT CO  NE  MO  KY WV VA MD  DE  .
.  AZ NM  KS  AR  TN NC SC DC  .   .
.  .  .   OK  LA  MS AL GA .   .   .
HI .  .   TX  .   .  .  .  FL  .   .
"""
_NARROW_LAYOUT = """
AK NE1 NE2 NE3 .  ME1 ME2 ME
WA MT  ND  MN  WI .   VT  NH
OR ID  SD  IA  MI NY  MA  RI
NV WY  NE  IL  IN OH  PA  CT
CA UT  CO  MO  KY WV  MD  NJ
AZ NM  KS  AR  TN VA  DC  DE
.  .   OK  MS  AL GA  SC  NC
HI .   TX  LA  .  .   FL  .
"""
"""Eight columns is the maximum at which a tile is 44 pixels wide in a viewport of 375."""
_MIN_OCCUPIED_CELLS = 15
_MAX_OFF_MAP_UNITS = 8
_FIRST_OFF_MAP_ROW = 9
_MAX_RACES_PER_CELL = 2


def build_tile_map(units: Sequence[str], home_states: Sequence[str | None] | None = None) -> dict[str, Any] | None:
    """Place each unit on the US map, or return None if the units do not suit it.

    Parameters
    ----------
    units : sequence of str
    home_states : sequence of str or None, optional
        For a legislature, the state of each race. Two races in one state split its cell.

    Returns
    -------
    dict or None
        `tiles` has each unit's `text`, `placement` (a CSS class), and `wide` and `narrow` grid areas. Units outside
        any state go below the map. `vacant` has the states with no race. `has_asterisk` says whether any text has
        the mark of a special election.
    """
    wide, narrow = _parse_layout(_WIDE_LAYOUT), _parse_layout(_NARROW_LAYOUT)
    cells = {code: {"text": format_us_label(code), "wide": wide[code], "narrow": narrow[code]} for code in wide}
    units_by_code: dict[str | None, list[str]] = defaultdict(list)
    for unit, code in zip(units, home_states or map(find_us_unit, units), strict=True):
        units_by_code[code].append(unit)
    off_map_units = units_by_code.pop(None, [])
    if len(off_map_units) > _MAX_OFF_MAP_UNITS or len(units_by_code) < _MIN_OCCUPIED_CELLS:
        return None
    if max(map(len, units_by_code.values())) > _MAX_RACES_PER_CELL:
        return None

    tiles, has_asterisk = {}, False
    for code, races in units_by_code.items():
        placements = ["whole"] if len(races) == 1 else ["upper", "lower"]
        for unit, placement in zip(sorted(races, key=_is_special_election), placements, strict=True):
            cell, is_marked = cells[str(code)], placement == "lower" or _is_special_election(unit)
            tiles[unit] = cell | {"text": cell["text"] + "*" * is_marked, "placement": placement}
            has_asterisk |= is_marked
    for index, unit in enumerate(off_map_units):
        areas = {"wide": _format_off_map_area(index, 3), "narrow": _format_off_map_area(index, 4)}
        tiles[unit] = areas | {"text": unit, "placement": "below"}
    vacant = [cells[code] for code in STATES if code not in units_by_code and code != "DC"]
    return {"tiles": [tiles[unit] for unit in units], "vacant": vacant, "has_asterisk": has_asterisk}


def _is_special_election(unit: str) -> bool:
    return "special" in unit.casefold()


def _parse_layout(layout: str) -> dict[str, str]:
    """Map each code in `layout` to its CSS grid area."""
    return {
        code: f"{row} / {column}"
        for row, line in enumerate(layout.strip().splitlines(), 1)
        for column, code in enumerate(line.split(), 1)
        if code != "."
    }


def _format_off_map_area(index: int, column_span: int) -> str:
    """Format the CSS grid area of a tile below the map, where each row has two."""
    row, column = divmod(index, 2)
    return f"{_FIRST_OFF_MAP_ROW + row} / {1 + column * column_span} / span 1 / span {column_span}"
