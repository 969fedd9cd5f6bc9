"""One study, saved by other programs, gives the same columns."""

import csv

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from test_dataset import margin, opened, people

from idme_asp import InputError
from idme_asp.data.sheets.parquet import parquet_sheet

STUDY = people().assign(c=lambda f: f.c.replace("old", "âgé"), y=np.linspace(-3, 3, 600).round(4))
STUDY.loc[5, "y"] = np.nan


def r_table(frame, path, sep):
    frame.set_axis(frame.index.astype(str)).to_csv(
        path, sep=sep, index_label=False, quoting=csv.QUOTE_NONNUMERIC, na_rep="NA"
    )


def mixed_line_ends(frame, path):
    lines = frame.to_csv(index=False).splitlines()
    path.write_bytes("".join(line + ["\n", "\r\n", "\r"][at % 3] for at, line in enumerate(lines)).encode())


def workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"variable": ["x", "y"], "means": ["drug", "pain"]}).to_excel(book, sheet_name="Key")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)


WRITERS = {
    "windows.csv": lambda frame, path: frame.to_csv(path, encoding="cp1252", sep=";", decimal=","),
    "unicode.txt": lambda frame, path: frame.to_csv(path, encoding="utf-16", sep="\t", lineterminator="\r\n"),
    "marked.csv": lambda frame, path: frame.to_csv(path, encoding="utf-8-sig", index=False),
    "mac.csv": lambda frame, path: frame.to_csv(path, lineterminator="\r"),
    "titled.csv": lambda frame, path: path.write_bytes(
        f"Title\r\r{frame.to_csv(lineterminator=chr(13))}".encode()
    ),
    "packed.csv.gz": lambda frame, path: frame.to_csv(path),
    "trailing.csv": lambda frame, path: path.write_text(
        frame.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1), "utf-8"
    ),
    "r.txt": lambda frame, path: r_table(frame, path, " "),
    "r.tsv": lambda frame, path: r_table(frame, path, "\t"),
    "mixed.csv": mixed_line_ends,
    "book.xlsx": workbook,
    "stata.dta": lambda frame, path: frame.to_stata(path, version=118),
    "spss.sav": pyreadstat.write_sav,
    "sas.xpt": pyreadstat.write_xport,
    "columns.parquet": lambda frame, path: duckdb.from_df(frame).write_parquet(str(path)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_kind_of_file_gives_the_same_rows(tmp_path, name):
    WRITERS[name](STUDY, tmp_path / name)
    expected, found = (
        opened(data, "c -> x -> y; r", missing={"r": "y"}).records(0, "cxy").columns
        for data in (STUDY, tmp_path / name)
    )
    for each in "cxy":
        assert found[each].labels == expected[each].labels
        assert found[each].values == pytest.approx(expected[each].values, nan_ok=True)


@pytest.mark.parametrize("name", ["a.xlsx", "a.dta", "a.sav", "a.sas7bdat", "a.parquet", "a.csv.gz", "a.csv"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match=f"{name}.* (cannot be read|is no text)"):
        opened(tmp_path / name)


def test_an_accent_far_down_a_windows_file_is_read(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"c,x,y\n" + b"young,0,1\n" * 120_000 + "âgé,1,0\n".encode("cp1252"))
    assert opened(tmp_path / "t.csv").kinds("c")["c"].labels == ("young", "âgé")


def test_value_labels_name_the_states_and_keep_their_numbers(tmp_path):
    frame = people().assign(c=np.arange(600) % 3 + 1, y=lambda f: f.y.mask(f.index < 9, 9))
    labels = {"c": {1: "poor", 2: "fair", 3: "good"}, "y": {0: "well", 1: "ill", 9: "refused"}}
    pyreadstat.write_sav(
        frame, path := tmp_path / "t.sav", variable_value_labels=labels, missing_ranges={"y": [9]}
    )
    dataset = opened({"data": path, "where": "y != NA"})
    assert dataset.kinds("cy")["c"].labels == ("poor", "fair", "good")
    assert dataset.kinds("y")["y"].numbers == (0, 1) and margin(dataset).size == 591
    assert dataset.state("c", "good") == dataset.state("c", "3") == 2
    for where in ("c = good", "c = 3", "c > 2"):
        assert margin(opened({"data": path, "where": where}), "x").size == 200


def test_one_of_several_sheets_that_fit_must_be_chosen(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for size in (20, 30):
            people(size).to_excel(book, sheet_name=f"wave {size}", index=False)
    with pytest.raises(InputError, match="'wave 20', 'wave 30' all fit; choose one with --sheet"):
        opened(path)
    assert margin(opened(path, sheet="wave 30")).size == 30


def test_a_second_header_is_no_state(tmp_path):
    (tmp_path / "t.csv").write_text(STUDY.to_csv(index=False) * 2, "utf-8")
    with pytest.raises(InputError, match="header appears again"):
        margin(opened(tmp_path / "t.csv"), "x")


@pytest.mark.parametrize("size", [30, 600])
@pytest.mark.parametrize("order", ["cxy", "xyc"])
def test_a_quote_that_is_never_closed_is_named(tmp_path, size, order):
    (tmp_path / "t.csv").write_text(people(size)[list(order)].to_csv(index=False).replace("old", '"old', 1))
    with pytest.raises(InputError, match="line .*quote"):
        margin(opened(tmp_path / "t.csv"))


def test_whole_numbers_in_parquet_keep_their_values(tmp_path):
    import duckdb

    spans = [(0, 2), (-64, 128), (5, 1), (-3, 7), (20, 44), (0, 2), (0, 200), (1, 5), (60, 4), (-1, 3)]
    cells = [f"({low} + i * {11 + 6 * at} // 3 % {size}) AS v{at}" for at, (low, size) in enumerate(spans)]
    rows = f"SELECT {', '.join(cells)}, nullif(i % 3, 2) AS gaps, (i % 4)::UTINYINT AS u FROM range(900) t(i)"
    duckdb.sql(f"COPY ({rows}) TO '{tmp_path / 'whole.parquet'}'")
    sheet, written = parquet_sheet(tmp_path / "whole.parquet"), np.array(duckdb.sql(rows).fetchall(), float)
    np.testing.assert_array_equal(np.transpose([each.numbers for each in sheet.read(range(12))]), written)
