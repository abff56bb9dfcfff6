from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replication.fitting import Target, read_moments, read_observations
from replication.runtime.errors import InputError

MOMENTS = [[0.75, 0.25], [0.25, 0.5]]


@pytest.fixture(scope="module")
def write_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("targets") / "t.csv"

    def write_content(content):
        path.write_text(content, encoding="utf-8")
        return path

    return write_content


@pytest.mark.parametrize(
    ("content", "ignored"),
    [
        ("a,b\n1,0\n1,0\n1,1\n0,1\n", ()),
        ("a,b\n1,-1\n+1,-1\n1,1\n-1,1\n", ()),
        ("a,b\nTRUE,no\n1.0,0\nyes,1\nFalse,1\n", ()),
        ("a,b,Count\n1,0,2\n1,1,1\n0,1,1\n0,0,0\n", ()),
        ("Survey\n\ncount;a;b\n0,5;1;0\n0,25;1;1\n0,25;0;1\n", ()),
        ("id,a,b,note\n1,1,0,x\n2,1,0,\n3,1,1,y\n4,0,1,z\n", ("id", "note")),
        ("a,b\ny,0\nY,0\ny,1\nn,1\n", ()),
        ("a,b\n2,1\n2,1\n2,2\n1,2\n", ()),
        ("a,b\nt,-\nt,-\nt,+\nf,+\n", ()),
        ("a b\n1 0\n1 0\n1 1\n0 1\n", ()),
        ("a,b,Freq\n1,0,2\n1,1,1\n0,1,1\n", ()),
        ("a,b,age,sex\n1,0,31,F\n1,0,45,F\n1,1,27,F\n0,1,60,M\n", ("age", "sex")),
        ("a,b,energy,num_occurrences\n1,-1,1,2\n1,1,-1,1\n-1,1,1,1\n", ("energy",)),
        ("a,b\n1,6\n1,6\n9,9\n1,1\n6,1\n", ()),
        ("rollnumber,icpsr,cast_code\n1,a,1\n1,b,6\n2,b,4\n2,a,2\n3,a,1\n3,b,3\n4,a,5\n4,b,1\n5,a,9\n", ()),
        (
            "session,roll,member,party,vote\n1,1,a,D,Yea\n1,1,b,R,Nay\n1,2,a,D,Yea\n1,2,b,R,Nay\n"
            "2,1,a,D,Yea\n2,1,b,R,Yea\n2,2,a,D,Nay\n2,2,b,R,Yea\n2,3,a,D,Not Voting\n",
            ("party",),
        ),
        (",a,b\n0,1,0\n1,1,0\n2,1,1\n3,0,1\n", ("column 1",)),
    ],
)
def test_layouts_give_the_same_moments(write_file, content, ignored):
    target = read_observations(write_file(content))
    assert (target.units, target.moments.tolist(), target.ignored) == (("a", "b"), MOMENTS, ignored)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,0\n0,2\n", "row 3, column 'b': expected 0 and 1"),
        ("a,b\ny,y\nn,n\ny,maybe\n", "row 4, column 'b'.*got 'maybe'"),
        ("0110\n1010\n110\n", "row 3.*string of 4 bits"),
        ("a,b,Anzahl\n0,0,12\n0,1,7\n1,0,30\n1,1,4\n", "column 'Anzahl'.*count of each row"),
        ("a,b,weight\n0,0,0.7\n0,0,1.3\n", "column 'weight'.*count of each row"),
        ("bill,who,vote\nA,x,y\nB,y,n\nC,z,n\n", "must name the observation and the unit.*'bill', 'who'"),
        ("roll,member,vote\n1,a,y\n1,a,n\n", "row 2: member 'a' has another value.*`where`"),
        ("rollnumber,icpsr,cast_code\n1,a,1\n1,b,12\n", "row 3.*a cast code"),
        ("a,b\n?,NA\n", "no column holds"),
        ("a,b,c\n1,1,0\n0,-1,1\n", "row 3, column 'b': -1 where other columns have 0"),
        ("a,a\n1,0\n", "2 columns are named 'a'"),
        ("a,count\n1,-2\n", "row 2, column 'count': expected a count"),
        ("a,count\n1,0\n", "every count is 0"),
        ("name\nAda\n", "no column holds"),
        pytest.param("10" * 1001 + "\n" + "01" * 1001 + "\n", "2,002 units; the limit is 2,000", id="too many units"),
    ],
)
def test_invalid_observations_name_the_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_observations(write_file(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n0.5,0.2\n0.3,0.5\n", "row 2, column 'b': not symmetric"),
        ("a,b\n1,0.2\n0.2,1\n", "suggests correlations"),
        ("a,b\n0.5,-0.2\n-0.2,0.5\n", "expected a number from 0 to 1"),
        ("a,b\n1,0\n0,1\n1,1\n", "expected a square matrix"),
    ],
)
def test_invalid_moments_name_the_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_moments(write_file(content))


@pytest.mark.parametrize(
    "content",
    [
        "1,0\n1,0\n1,1\n0,1\n",
        "1 -1\n1  -1\n1 1\n-1 1\n",
        "y,n\ny,n\ny,y\nn,y\n",
        "10\n10\n11\n01\n",
        "2,1,-1\n1,1,1\n1,-1,1\n",
        "0.5 1 0\n0.25 1 1\n0.25 0 1\n",
        "10,20\n11,10\n01,10\n",
        "state,count\n10,2\n11,1\n01,1\n",
    ],
)
def test_headerless_layouts_give_the_same_moments(write_file, content):
    assert read_observations(write_file(content)).moments.tolist() == MOMENTS


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a,b\n1,0\n1,0\n9,9\n1,1\n0,1\n", {"missing": ["9"]}),
        ("a,b,w\n1,0,2\n1,1,1\n0,1,1\n", {"columns": {"count": "w"}}),
        ("a,b,wave\n1,0,7\n1,0,7\n0,0,8\n1,1,7\n0,1,7\n", {"where": ["wave=7"]}),
        (
            "p,q,r\n1,a,1\n1,b,0\n2,a,1\n2,b,0\n3,a,1\n3,b,1\n4,a,0\n4,b,1\n",
            {"columns": {"observation": "p", "unit": "q", "value": "r"}},
        ),
    ],
)
def test_options_resolve_ambiguous_files(write_file, content, options):
    target = read_observations(write_file(content), **options)
    assert (target.units, target.moments.tolist()) == (("a", "b"), MOMENTS)


@pytest.mark.parametrize(
    ("rows", "units"),
    [("1,Zoë,y\n1,Bo,n\n2,ZOE\u0308.,n\n\uff12,Bo,y\n", ("Zoë", "Bo")), ("1,a,y\n1,A,n\n2,a,n\n", ("a", "A"))],
)
def test_key_spellings_are_merged_unless_they_collide(write_file, rows, units):
    target = read_observations(write_file("roll,member,vote\n" + rows))
    assert (target.units, target.observation_count) == (units, 2)


def test_constant_one_is_off_in_one_two_coding(write_file):
    assert np.diag(read_observations(write_file("a,b\n1,1\n2,1\n")).moments).tolist() == [0.5, 0]


def test_contingency_table_gives_a_unit_per_category(write_file):
    rows = [f"{deck},{sex},{count}" for count, (deck, sex) in enumerate(product("ABC", "FM"))]
    target = read_observations(write_file("\n".join(["deck,sex,Freq", *rows])))
    assert target.units == ("deck=A", "deck=B", "deck=C", "sex=M")
    np.testing.assert_allclose(target.moments[:, 3], np.array([1, 3, 5, 9]) / 15)


def test_include_converts_a_label_to_a_unit(write_file):
    target = read_observations(write_file("party,a,b\nD,1,0\nD,1,0\nR,1,1\nD,0,1\n"), include=["party"])
    assert target.units == ("party=R", "a", "b")
    assert target.moments[0].tolist() == [0.25] * 3


def test_incomplete_rows_are_kept(write_file):
    target = read_observations(write_file("a,b,c\n1,0,\n1,?,\nNA,1,\n0,1,\n1,1,\n"))
    assert (target.observation_count, target.ignored) == (5, ("c",))
    assert "Missing cells: 2 of 10" in target.notes[-1]


def test_imputation_is_unbiased_when_missing_at_random():
    rng = np.random.default_rng(0)
    complete = (rng.random((20_000, 1)) < 0.5) ^ (rng.random((20_000, 4)) < 0.1)
    incomplete = complete.astype(float)
    incomplete[complete[:, 1] & (rng.random(20_000) < 0.7), 0] = np.nan
    incomplete[rng.random(20_000) < 0.3, 2] = np.nan
    assert abs(np.nanmean(incomplete[:, 0]) - complete[:, 0].mean()) > 0.15
    np.testing.assert_allclose(
        Target.from_observations(incomplete).moments, complete.T @ complete.astype(float) / 20_000, atol=0.01
    )


@given(st.integers(2, 6), st.integers(5, 30), st.integers(0, 10_000))
def test_every_layout_of_a_table_gives_its_moments(write_file, unit_count, row_count, seed):
    bits = np.random.default_rng(seed).integers(2, size=(row_count, unit_count))
    bits[:2] = [[0], [1]]
    header = [",".join(f"u{unit}" for unit in range(unit_count))]
    states, counts = np.unique(bits, axis=0, return_counts=True)
    layouts = [
        header + [",".join("ny"[bit] for bit in row) for row in bits],
        [" ".join(map(str, row + 1)) for row in bits],
        ["".join(map(str, row)) for row in bits],
        [",".join(map(str, [10 * count, *(2 * row - 1)])) for count, row in zip(counts, states, strict=True)],
        ["rollnumber,icpsr,cast_code"] + [f"{row},{unit},{6 - 5 * bit}" for (row, unit), bit in np.ndenumerate(bits)],
    ]
    for lines in layouts:
        np.testing.assert_allclose(
            read_observations(write_file("\n".join(lines))).moments, bits.T @ bits / row_count, atol=1e-12
        )


def test_counts_equal_repeated_rows():
    rng = np.random.default_rng(0)
    rows, counts = rng.integers(2, size=(40_000, 3)), rng.integers(5, size=40_000)
    repeated = rows.repeat(counts, axis=0)
    target = Target.from_observations(pd.DataFrame(rows == 1, columns=list("xyz")), counts=counts)
    assert target.units == ("x", "y", "z")
    np.testing.assert_allclose(target.moments, repeated.T @ repeated / len(repeated), atol=1e-12)


@pytest.mark.parametrize(
    "arguments",
    [([],), ([["a"]],), ([[np.nan]],), ([[1, 0]], ["a", "a"]), ([[1]], None, [1, 2]), ([[1]], None, ["x"])],
)
def test_invalid_arrays_raise_input_error(arguments):
    with pytest.raises(InputError):
        Target.from_observations(*arguments)


@settings(max_examples=300)
@given(
    st.sampled_from(["a", "a,b", ",a,b", "a,count", "1,0", "roll,member,vote"]),
    st.lists(
        st.lists(st.sampled_from(["0", "1", "-1", "", "a", "0.5", "1e308", "y", "01", "2"]), max_size=3), max_size=4
    ),
    st.sampled_from([read_observations, read_moments]),
)
def test_any_file_gives_probabilities_or_an_input_error(write_file, header, rows, read):
    try:
        moments = read(write_file("\n".join([header, *map(",".join, rows)]))).moments
    except InputError:
        return
    np.testing.assert_array_equal(moments, moments.T.clip(0, 1))


@pytest.mark.parametrize("suffix", [".npy", ".mat"])
@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,0\n", b"\x93NUMPY\x01\x00", b"MATLAB 7.3".ljust(124) + b"\x00\x02IM"]
)
def test_corrupt_array_file_raises_input_error(tmp_path, suffix, content):
    (tmp_path / f"t{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"t{suffix}"):
        read_observations(tmp_path / f"t{suffix}")


@pytest.mark.parametrize(
    "array", [np.array([[{}]]), np.ones(5), np.ones((2, 2, 2)), np.array([["a"]]), np.ones((0, 3))]
)
def test_unsupported_array_raises_input_error(tmp_path, array):
    np.save(tmp_path / "t.npy", array)
    with pytest.raises(InputError, match="array of numbers"):
        read_observations(tmp_path / "t.npy")
