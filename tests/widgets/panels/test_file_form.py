"""From a file to a network in the explorer's form: in JupyterLab, then with files of all kinds."""

import io
import re

import openpyxl
import pandas as pd
import pytest
from browser import painted
from panels import enter, show
from playwright.sync_api import expect

import bilink
from bilink.io.source import READING_OPTIONS
from bilink.widgets import ProjectionExplorer
from bilink.widgets.panels._controls import Menu, label_of

LABELS = {name: label_of(option) for name, option in READING_OPTIONS.items()}
LONG = {"agent": ["a"], "event": ["e"]}
TYPED = LONG | {"type": ["t"]}
MATRIX = {"matrix": "matrix"}


def control(panel, name):
    return panel.get_by_label(LABELS[name], exact=True)


def upload(panel, path, text):
    path.write_text(text, encoding="utf-8")
    panel.get_by_label("Data file").set_input_files(path)


def load(panel):
    panel.get_by_role("button", name="Load", exact=True).click()


def test_brazils_senate_goes_from_file_to_network(lab, shared):
    panel = show(lab, "ProjectionExplorer()")
    panel.get_by_label("Data file").set_input_files(shared / "data/brazil/senate_votes.csv.xz")
    columns = {"agent": "senator_id", "event": ["vote_date", "bill_id"], "type": "senator_vote"}
    columns |= {"time": "vote_date", "party": "senator_party", "name": "senator_name"}
    for name, chosen in columns.items():
        control(panel, name).select_option(label=chosen)
    enter(control(panel, "codes"), "yes=1, no=0")
    for name, answer in ("blank_ids", "drop"), ("duplicates", "number"):
        load(panel)
        expect(panel.locator(".bilink-problem").first).to_contain_text(f"“{LABELS[name]}” set to")
        control(panel, name).select_option(label=answer)
    load(panel)
    panel.get_by_label("Opposing types").select_option(label="yes vs no")
    expect(painted(lab.page).locator(".bilink-legend")).to_contain_text("negative")
    assert lab.evaluate("w.data.shape[1], w.null") == (766, "peers-present")


def test_a_corrected_file_keeps_the_question_and_its_code_reads_that_very_file(
    lab, server, tmp_path
):
    votes = bilink.datasets.parliament(n_members=20, n_events=400, n_switchers=0).data
    frame = votes.to_frame().iloc[:, :3].set_axis(["who", "bill", "vote"], axis=1)
    padded = frame.assign(remark="x" * (11_000_000 // len(frame)))  # over one message's limit
    (server[1] / "my votes.csv").write_text("who;bill;vote\nAnn;1;yes\n", encoding="utf-8")
    panel = show(lab, "ProjectionExplorer()")
    upload(panel, tmp_path / "my votes.csv", padded.to_csv(sep=";", index=False))
    expect(panel).to_contain_text(f"of {len(frame):,} rows")
    load(panel)
    expect(panel).to_contain_text("Choose the columns")
    for name, column in {"agent": "who", "event": "bill", "type": "vote"}.items():
        control(panel, name).select_option(label=column)
    load(panel)
    panel.get_by_label("Null", exact=True).select_option(label="typed-bicm-present")
    panel.get_by_label("Opposing types").select_option(label=["yes vs no", "no vs yes"])
    expect(painted(lab.page).locator(".bilink-legend")).to_contain_text("negative")

    upload(panel, tmp_path / "my votes.csv", frame[frame["bill"] <= 300].to_csv(index=False))
    expect(panel.locator(".bilink-view")).to_be_hidden()
    lab.execute(
        "import bilink.io.source as s; load, s.Source.load = s.Source.load, lambda _: 1 / 0"
    )
    load(panel)
    expect(panel.locator(".bilink-problem").first).to_contain_text("ZeroDivisionError")
    lab.execute("s.Source.load = load")
    panel.get_by_role("button", name="Try again").click()
    expect(painted(lab.page).locator(".bilink-legend")).to_contain_text("negative")
    assert lab.evaluate("w.data.shape[1], w.null") == (300, "typed-bicm-present")

    panel.get_by_label("Show the Python").check()
    expect(panel.locator(".bilink-code")).to_contain_text("NetworkView(net")
    code = panel.locator(".bilink-code p").inner_text()
    lab.execute("w._form.controls['file'].most_megabytes = 5")
    upload(panel, tmp_path / "again.csv", "x" * 6_000_000)
    expect(panel).to_contain_text("the limit is 5 MB")
    lab.execute(
        f"exec({code!r}, pasted := {{}}); assert pasted['net'].edges.equals(w.network.edges)"
    )


def filled(content, file_name="data.csv", **choices):
    """An explorer whose form has been given a file, filled in and loaded."""
    explorer = ProjectionExplorer()
    form = explorer._form
    if isinstance(content, str):
        content = content.replace(" / ", "\n").encode("utf-8")
    for role, (file, sent) in {"file": (file_name, content), **choices.pop("files", {})}.items():
        piece = {"start": 0, "upload": 1, "name": file, "last": True}
        form.controls[role]._receive(None, piece, [memoryview(sent)])
    for role, value in choices.items():
        form.error  # noqa: B018  (as a reader waits for the columns to be listed)
        field = form.controls[role]
        field.choose(value) if isinstance(field, Menu) else setattr(field, "value", value)
    form._load()
    form.error  # noqa: B018
    return explorer


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "choices", "fact", "right"),
    [
        ("a,e,t / x,1,NV / x,2,CA / y,1,TX", TYPED, lambda d: len(d.types), 3),
        ("firm,p,q / BP,1,0 / Shell,1,1 / Total,0,1", MATRIX, lambda d: len(d.agents), 3),
        ("a,e / 1.1,p / 1.10,p", LONG, lambda d: len(d.agents), 2),
        (
            "7,20,3 / 7,21,4 / 8,20,5",
            {"header": False, "agent": [0], "event": [1]},
            lambda d: d.n_links,
            3,
        ),
        (
            "a,e,t / x,1,1 / x,2,5 / y,1,9",
            TYPED | {"codes": "yes=1,no=5", "absent": "9"},
            lambda d: d.types,
            ("yes", "no"),
        ),
        (
            "a,e,n / 1,p,Ann / 2,p,Ann",
            LONG | {"name": "n"},
            lambda d: d.agent_attributes["name"].tolist(),
            ["Ann"] * 2,
        ),
        (
            "a,e,d / x,1,Thu 01/02/2024",
            LONG | {"time": "d", "dayfirst": True},
            lambda d: d.times.iloc[0].month,
            2,
        ),
        (
            "a,e,d / x,1,20231120 / y,2,20240301",
            LONG | {"where": "d >= 2024"},
            lambda d: [*d.agents],
            ["y"],
        ),
        ("p,q,who / 1,0,x / 0,1,y", MATRIX | {"labels": "who"}, lambda d: [*d.agents], ["x", "y"]),
        (",a,b,c / x,9,1,0 / y,2,8,1", MATRIX | {"kind": "weighted"}, lambda d: d.n_links, 3),
        (
            "*Vertices 3 2 / 1 x / 2 y / 3 p / *Edges / 1 3 / 2 3",
            {"file_name": "c.net"},
            lambda d: d.shape,
            (2, 1),
        ),
        (
            "a;e\nJosé;1".encode("cp1252"),
            {
                "encoding": "cp1252",
                **LONG,
                "files": {"agent_attributes": ("m.csv", "a;party\nJosé;União".encode("cp1252"))},
            },
            lambda d: d.agent_attributes["party"].tolist(),
            ["União"],
        ),
    ],
)
def test_files_are_read_as_python_reads_them(content, choices, fact, right, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = filled(content, **choices)
    assert explorer._form.error == ""
    assert fact(explorer.data) == right
    exec(explorer._form.code(), names := {"bilink": bilink})
    pd.testing.assert_frame_equal(names["data"].to_frame(), explorer.data.to_frame())


@pytest.mark.parametrize(
    ("content", "name", "choices", "named"),
    [
        ("a,e,d / x,1,24-01-15 / y,2,24-02-20", "d.csv", LONG | {"time": "d"}, "date_format"),
        ("a,e,d / x,1,01/02/2024", "d.csv", LONG | {"time": "d"}, "dayfirst"),
        ("a,e / x,1 / ,2", "d.csv", LONG, "blank_ids"),
        ("a,e,t / x,1,yes / x,1,no", "d.csv", TYPED, "duplicates"),
        ("a;e\nJosé;1".encode("cp1252"), "d.csv", {}, "encoding"),
        (",a,b / x,9,1 / y,2,8", "d.csv", MATRIX, "kind"),
        (
            "f,p,q / a,10.1,2 / b,20.2,3 / c,5.3,1 / World,35.7,6",
            "d.csv",
            MATRIX | {"kind": "weighted"},
            "totals",
        ),
        (workbook(["f", "p"], ["a", "#DIV/0!"], ["b", 1]), "d.xlsx", MATRIX, None),
        (b"RDX3\nX\n", "d.rda", {}, None),
    ],
)
def test_a_refusal_names_a_control_that_is_in_sight(content, name, choices, named):
    form = filled(content, name, **choices)._form
    assert form.error and not re.search(r"\w=|\w\(|bilink\.|Error", form.error), form.error
    if named:
        assert f"“{LABELS[named]}”" in form.error
        assert form.controls[named].layout.display is None


def test_an_unknown_word_for_absence_is_settled_in_the_form():
    ballots = "a,e,t / x,1,yes / y,1,no / x,2,no_show / y,2,no_show"
    explorer = filled(ballots, **TYPED)
    assert f"“{LABELS['absent']}” set to no_show" in explorer._form.error
    explorer._form.controls["absent"].value = "no_show"
    explorer._form._load()
    assert (explorer._form.error, explorer.error, explorer.data.n_links) == ("", "", 2)
