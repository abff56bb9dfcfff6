"""Run stages in this process, and record the files and the parameters that each one reads.

Usage: trace.py COMMANDS.json REPORT.json. Exhibits are called directly, because notebooks run in other processes.
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

from replication import params
from replication.exhibits.kit.catalogue import find_exhibits
from replication.exhibits.kit.exhibit import save_exhibit


def main(commands_path, report_path):
    files, keys = set(), set()
    is_validating = False

    def record_open(event, arguments):
        if event == "open" and isinstance(arguments[0], str | Path) and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            files.add(os.path.relpath(arguments[0]))

    def record_attribute(self, name):
        if name in params.Params.model_fields and not is_validating:
            keys.add(name)
        return object.__getattribute__(self, name)

    def load_params(load=params.load_params):
        nonlocal is_validating
        is_validating = True
        loaded, is_validating = load(), False
        return loaded

    def model_dump(self, *, include=None, dump=params.Params.model_dump, **options):
        keys.update(include or ())
        return dump(self, include=include, **options)

    def changed(self, *arguments, change=params.Params.changed):
        nonlocal is_validating
        is_validating = True
        result, is_validating = change(self, *arguments), False
        return result

    params.Params.__getattribute__, params.Params.model_dump = record_attribute, model_dump
    params.load_params, params.Params.changed = load_params, changed
    sys.addaudithook(record_open)
    accesses = {}
    for stage, (name, *arguments) in json.loads(commands_path.read_bytes()).items():
        module = import_module(f"replication.stages.{name}")
        files.clear()
        keys.clear()
        if name == "exhibits":
            for entry in find_exhibits().values():
                exhibit = import_module(f"replication.exhibits.{entry.group}.{entry.name}")
                save_exhibit(exhibit, exhibit.numbers(Path("results", entry.group)), Path("figures"))
        else:
            module.main(*arguments)
        accesses[stage] = {"files": sorted(files), "keys": sorted(keys)}
    report_path.write_text(json.dumps(accesses))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
