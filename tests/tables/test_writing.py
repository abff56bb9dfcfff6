import csv

import pandas as pd

from replication.tables import write_table


def test_formulas_are_escaped_and_numbers_are_unchanged(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", " @x", "-a", "a\r=b", "plain"], "value": [-1.5, 0.1, 2, 3, 4]})
    write_table(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        names, values = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1+1", "' @x", "'-a", "a\n=b", "plain")
    assert values == ("value", "-1.5", "0.1", "2", "3", "4")
    assert frame.iloc[0, 0] == "=1+1"
