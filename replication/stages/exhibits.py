"""Builds the exhibits and the walk-throughs by executing their notebooks, and then the gallery.

One stage owns the directory `figures`, so a new exhibit needs no entry in dvc.yaml. A notebook is executed only if the
hash of its inputs or of its output files has changed since the last local build.
"""

import gc
import hashlib
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

from replication.exhibits.kit.catalogue import GROUPS, ExhibitEntry, find_exhibits
from replication.exhibits.kit.edits import preserve_edits
from replication.runtime.files import read_json, write_atomically, write_json
from replication.runtime.parallel import get_worker_count
from replication.runtime.paths import FIGURES, NOTEBOOKS, PACKAGE, PAPER, RECORDED, RESULTS, WALKTHROUGHS

BUILD_HASHES = RESULTS / "drawn.json"
_LIBRARIES = ("matplotlib", "numpy", "pandas", "ipython")
_GC_THRESHOLD = 200_000
"""Allocations between garbage collections in a worker. Imports and Matplotlib allocate many long-lived objects."""


def main() -> None:
    entries = find_exhibits()
    walkthroughs = {f"walkthrough_{path.stem}": path for path in sorted(WALKTHROUGHS.glob("*.md"))}
    input_hashes = _hash_inputs(entries, walkthroughs)
    previous_hashes = read_json(BUILD_HASHES) if BUILD_HASHES.exists() else {}
    for name in previous_hashes.keys() - input_hashes.keys():
        preserve_edits(NOTEBOOKS / f"{name}.ipynb")
        for path in _list_outputs(name):
            path.unlink()

    def compute_hashes() -> dict[str, list[str]]:
        return {name: [input_hash, _hash_files(_list_outputs(name))] for name, input_hash in input_hashes.items()}

    stale_names = [name for name, hashes in compute_hashes().items() if previous_hashes.get(name) != hashes]
    sources = [(walkthroughs | entries)[name] for name in stale_names]
    with ProcessPoolExecutor(get_worker_count(), initializer=gc.set_threshold, initargs=(_GC_THRESHOLD,)) as pool:
        for name in pool.map(_build_in_worker, stale_names, sources):
            print(f"Drew {name}")
        pool.submit(_write_gallery, entries, walkthroughs).result()
    with write_atomically(RESULTS) as staging_directory:
        write_json(compute_hashes(), staging_directory / BUILD_HASHES.name)

    write_json(list(input_hashes), RESULTS / "exhibits.json")


def _build_in_worker(name: str, source: ExhibitEntry | Path) -> str:
    from replication.exhibits.kit.worker import build_notebook  # only the workers import IPython and Matplotlib

    build_notebook(name, source)
    return name


def _write_gallery(entries: dict[str, ExhibitEntry], walkthroughs: dict[str, Path]) -> None:
    """Runs in a worker, which has already imported pandas."""
    import pandas as pd

    from replication.exhibits.kit.gallery import format_gallery

    scorecard = pd.read_csv(PAPER / "scorecard.csv")
    report_runs = ["qelm", "chains", *read_json(RESULTS / "election/index.json")["runs"]]
    titles = {name: path.read_text("utf-8").partition("\n")[0].lstrip("# ") for name, path in walkthroughs.items()}
    page = format_gallery(entries, titles, FIGURES, scorecard[scorecard["run"].isin(report_runs)])
    (FIGURES / "README.md").write_text(page, encoding="utf-8", newline="\n")


def _hash_inputs(entries: dict[str, ExhibitEntry], walkthroughs: dict[str, Path]) -> dict[str, str]:
    """All code except other exhibits counts as an input. The slow walk-throughs are listed first."""
    code = {*PACKAGE.rglob("*.py"), *PACKAGE.glob("election/facts/*")} - {entry.path for entry in entries.values()}
    code_hash = _hash_files(code, " ".join(map(version, _LIBRARIES)))
    group_hashes = {group: _hash_files((RESULTS / group).rglob("*.*"), code_hash) for group in GROUPS}
    group_hashes["election"] = _hash_files((RECORDED / "archive").glob("*.csv"), group_hashes["election"])  # Figure 2
    hashes = {name: _hash_files([path], code_hash) for name, path in walkthroughs.items()}
    return hashes | {name: _hash_files([entry.path], group_hashes[entry.group]) for name, entry in entries.items()}


def _list_outputs(name: str) -> list[Path]:
    paths = [FIGURES / f"{name}.{suffix}" for suffix in ("csv", "md", "pdf", "png")] + [NOTEBOOKS / f"{name}.ipynb"]
    return [path for path in paths if path.exists()]


def _hash_files(paths: Iterable[Path], salt: str = "") -> str:
    digest = hashlib.sha256(salt.encode())
    for path in sorted(paths):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
