"""Awkward files give the same data everywhere, and each front end's advice can be followed."""

import re
import shlex
from pathlib import Path

import pytest
from report_tools import bilink_command

from bilink import Source
from bilink._options import Refusal, Use, worded
from bilink.notebooks.cli.project_flags import spell
from bilink.notebooks.parameters import check
from bilink.notebooks.reports import sources
from bilink.notebooks.reports.catalogue import find_template

LONG = {"agent": "a", "event": "e"}
TYPED, DATED, WEIGHTS = LONG | {"type": "v"}, LONG | {"time": "v"}, {"kind": "weighted"}
SUMS = "c,p,q / x,10.1,1 / y,20.2,0 / z,5.3,4 / "
# A file, its options, which of the options that a refusal offers to take, and part of the summary.
CASES = [
    ("a,e,v / x,1,NV / y,1,none / z,1,TX", TYPED, None, "NV 1, none 1, TX 1"),
    ("a,e,v / x,1,NA / y,1,EU", TYPED, 1, "NA 1, EU 1"),
    ("a,e,v / x,1,0 / y,1,1", TYPED, 0, "no link: 0 (1)"),
    ("a,e,v / x,1,2 / y,1,9", TYPED | {"codes": "yes=1-3", "absent": [0, 9]}, None, "yes 1"),
    ("a,e,y,n / x,1,1,0 / z,1,0,1", LONG | {"type": ["y", "n"]}, None, "y 1, n 1"),
    ("a,e,v / x,1,yes / x,1,no", TYPED, 0, "2 events"),
    ("a,e / x,1 / ,2", LONG, 0, "1 row with a blank id"),
    ("a,e / 1.1,p / 1.10,p", LONG, None, "2 agents"),
    ("7,20,3 / 7,21,4 / 8,20,5", {"agent": 0, "event": 1}, 0, "3 links"),
    ("firm,p,q / BP,1,0 / Shell,1,1 / Total,0,1", {"kind": "binary"}, None, "3 agents"),
    (SUMS + "Total:,35.7,5", WEIGHTS, None, "as totals: 'Total:'"),
    (SUMS + "World,35.7,5", WEIGHTS, 0, "as totals: 'World'"),
    (",id,p,q / 0,101,3,0 / 1,102,1,8", WEIGHTS, None, "2 agents x 2 events"),
    ("p,q,who / 3,0,x / 1,8,y", WEIGHTS, None, "2 agents x 2 events"),
    ("p,q / 3,0 / 1,8", WEIGHTS, 1, "2 agents x 2 events"),
    ("m,party,p,q,r / Ann,L,y,n,y / Bo,R,n,n,y / Cy,R,y,y,n", {"kind": "typed"}, 0, "s: 'party'"),
    ("a;e;v / x;1;1.500", LONG | {"weight": "v"}, 1, "1 link"),
    ("a,e,v / x,1,Thu 01/02/2024", DATED, 0, "2024-02-01"),
    ("a,e,v / x,1,1/26/46 / x,2,12/14/69", DATED, 1, "1946-01-26 to 1969-12-14"),
    ("a,e,v / x,1,24-01-15 / x,2,24-02-20", DATED, 2, "2024-01-15 to 2024-02-20"),
    ("a,e,v / x,1,1700000000", DATED, None, "2023-11-14"),
    ("a,e,d / x,1,20231120 / x,2,20240301", LONG | {"where": "d >= 2024"}, None, "1 event"),
    (
        "a,e,d / x,1,2024-02-05 / x,2,2024-02-05 10:00",
        LONG | {"where": "d = 2024-02-05"},
        None,
        "2 e",
    ),
    ("a,e / Zo\xeb,1", LONG, 0, "1 link"),
]


def words(options, name):
    return [w for key, value in options.items() for w in shlex.split(name(Use(key, value)))]


def in_a_shell(arguments):
    """With no null, the command stops after the summary, or after refusing the file."""
    summary, _, error = bilink_command(
        "project", "in.csv", "--binary", *arguments
    ).output.partition("Error: ")
    if not summary:
        raise ValueError(error)
    return summary


def in_a_report(arguments):
    template, given = (
        find_template("projection"),
        dict(zip(arguments[1::3], arguments[2::3], strict=True)),
    )
    variables = check(template.parameters, given | {"file": "in.csv"}, Path())
    try:
        return repr(sources.any_data(variables).load())
    except Refusal as refusal:
        raise ValueError(worded(refusal, template.spell)) from None


@pytest.mark.parametrize(("text", "options", "choice", "fact"), CASES)
def test_each_front_end(text, options, choice, fact, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_bytes(text.replace(" / ", "\n").encode("cp1252"))
    advised = {}
    if choice is not None:
        with pytest.raises(Refusal) as refusal:
            Source("in.csv", **options).load()
        use = [u for u in refusal.value.args if isinstance(u, Use) and u.value is not ...][choice]
        advised = {use.name: use.value}
    data = Source("in.csv", **options | advised).load()
    assert fact in repr(data)
    for read, name, right in (
        (in_a_shell, lambda use: spell(use, [use.name]), data.binary()),
        (in_a_report, find_template("projection").spell, data),
    ):
        if advised:
            with pytest.raises(ValueError) as message:
                read(words(options, name))
            assert name(use) in str(message.value)
            assert not re.search(r"\w=|\w\(|bilink\.", str(message.value))
        assert read(words(options | advised, name)).strip() == repr(right)
