import pytest

import bilink

MEMBERS = """congress,chamber,icpsr,state_abbrev,party_code,bioname,bioguide_id
1,President,99910,USA,200,P,
1,Senate,10001.0,VT,200,Switcher,S1
1,Senate,10002,NY,100,Returner,R1
2,Senate,90001,VT,328,Switcher,S1
3,Senate,90001,VT,328,Switcher,S1
3,Senate,10002,NY,100,Returner,R1
"""
BALLOTS = """congress,chamber,rollnumber,icpsr,cast_code
3,Senate,1,10002,9
3,Senate,1,90001,7
1,Senate,1,99910,1
1,Senate,1,10001,2.0
1,Senate,1,10002,6
2,Senate,1,90001,4
2,Senate,1,10002,0
"""


def test_voteview_over_several_congresses(save):
    path = save(BALLOTS, "Sall_votes.csv")
    with pytest.raises(ValueError, match="no members' file"):
        bilink.read_voteview(path)
    save(MEMBERS, "Sall_members.csv")
    save(
        "congress,chamber,rollnumber,date\n2,Senate,1,1791-10-24\n1,Senate,1,\n",
        "Sall_rollcalls.csv",
    )
    data, spells = bilink.read_voteview(path)
    assert data.to_matrix().values.tolist() == [["yes", "no", "abstain"], ["no", None, None]]
    assert data.times["2 | 1"].year == 1791
    assert spells.values.tolist() == [
        [10001, "Republican", "1 | 1", "1 | 1"],
        [10001, "Independent", "2 | 1", "3 | 1"],
        [10002, "Democrat", "1 | 1", "1 | 1"],
        [10002, "Democrat", "3 | 1", "3 | 1"],
    ]
    assert bilink.read_voteview(path, where="congress = 1").data.events.tolist() == [1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,Senate,2,10002,12", "cast_code must be .* row 9"),
        ("1,Senat,2,10002,1", "chamber must be"),
        ("1,Senate,2,555,1", "no row for the ids 555"),
        ("1,Senate,1,10002,1", "10002 has different votes"),
    ],
)
def test_voteview_refusals(save, row, message):
    with pytest.raises(ValueError, match=message):
        bilink.read_voteview(save(BALLOTS + row), save(MEMBERS, "m.csv"))


def test_ord_files(save):
    lines = "  110001 6 0VERMONT 20001SWITCHER   190\n  190001 6 0VERMONT 32801SWITCHER   006\n"
    data, spells = bilink.read_voteview(save(lines, "s.ord"))
    assert data.to_matrix().values.tolist() == [["yes", None, "no"]]
    assert spells.values.tolist() == [[10001, "Republican", 1, 2], [10001, "Independent", 3, 3]]
    with pytest.raises(ValueError, match="cut short"):
        bilink.read_voteview(save(lines[:-2], "s.ord"))
    with pytest.raises(ValueError, match=r"Line 1 .* not in the .ord format"):
        bilink.read_voteview(save(BALLOTS, "s.ord"))


def test_ord_presidents_and_parties_of_four_digits(save):
    lines = "1079991099 0PRESIDE 20000BUSH       1169\n107 9062 198CONNECT500001STURGES    1166\n"
    data = bilink.read(save(lines, "s.ord"))
    assert data.agent_attributes.values.tolist() == [["STURGES", "Party 5000", "CONNECT"]]


@pytest.mark.parametrize(
    ("old", "new", "switches"),
    [
        ("111100000", "000011111", [5]),
        ("111100100", "000011011", [5]),  # a stray under the old id
        ("111100001", "000011110", [5]),
        ("101110000", "010001111", [6]),  # and one under the new
        ("111100100", "000011111", [5]),  # under both at once
        ("111199999", "999911111", [5]),  # the id out of use is "not voting"
        ("1" * 9 + "0" * 9 + "1" * 8, "0" * 9 + "1" * 9 + "0" * 8, [10, 19]),  # a real return
    ],
)
def test_stray_ballots_are_no_switch(save, old, new, switches):
    lines = f"  110001 6 0VERMONT 20001SWITCHER   {old}\n  190001 6 0VERMONT 32801SWITCHER   {new}"
    data, spells = bilink.read_voteview(save(lines, "s.ord"))
    assert (spells["first"].tolist()[1:], data.n_links) == (switches, len(old))


def test_the_real_senate_carries_the_party_of_the_day(shared):
    data = bilink.read(shared / "data/voteview/S107_votes.csv.gz")
    early = data.select(events="time < 2001-05")
    assert [d.agent_attributes["party"][14240] for d in (early, data)] == [
        "Republican",
        "Independent",
    ]
