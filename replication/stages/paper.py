"""Typesets the report and its supplement. Their source reads every result as data, never as markup."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import typst

from replication.claims import published, table_2
from replication.runtime.errors import InputError
from replication.runtime.files import write_atomically
from replication.runtime.paths import PAPER

_DOCUMENTS = ("paper", "supplement")
_LIBRARIES = ("NumPy", "SciPy", "Numba", "dimod", "minorminer", "Matplotlib", "DVC")


def main() -> None:
    with write_atomically(PAPER) as staging_directory:
        for name in _DOCUMENTS:
            for topic in _typeset_document(name, staging_directory):
                print(f"The report withdraws its passage on {topic}: these results do not support it.")


def _typeset_document(name: str, output_directory: Path) -> list[str]:
    """Write `name`.pdf, and return the topics of the passages whose `checked` condition failed."""
    sys_inputs = {"data": json.dumps(_collect_inputs())}
    source = str(PAPER / "source" / f"{name}.typ")
    compiler = typst.Compiler(source, root=".", sys_inputs=sys_inputs, ignore_system_fonts=True)
    try:
        compiler.compile(output=str(output_directory / f"{name}.pdf"))
    except typst.TypstError as error:
        raise InputError(f"cannot typeset {source}: {error.diagnostic}") from None
    return json.loads(compiler.query("<withdrawn>", field="value"))


def _collect_inputs() -> dict[str, object]:
    """Return the values that the text needs and that no result file holds."""
    return {
        "published": {
            "brier": published.BRIER_2016,
            "gap": published.FORECAST_GAP,
            "qelm_qubits": published.QELM_QUBITS,
            "table_2_zero_matches": table_2.count_matches(dict.fromkeys(table_2.PUBLISHED, 0.0)),
        },
        "environment": {
            "python": f"{sys.version_info.major}.{sys.version_info.minor}",
            "libraries": {name: version(name) for name in _LIBRARIES},
        },
    }
