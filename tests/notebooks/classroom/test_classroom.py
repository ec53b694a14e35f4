"""The exercises: solutions pass, blanks and typical mistakes fail, and the text is true."""

import ast
import json
import os
from functools import cache

import nbformat
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bilink
from bilink.notebooks.classroom import ManyTests, exercise_copy
from bilink.notebooks.classroom.copies import EXERCISES
from bilink.notebooks.classroom.questions import choice, function, number

SEEDS = [*range(int(os.environ.get("BILINK_COURSE_SEEDS", 3))), 987654321]
MIXTURE = "'hypergeometric-binomial'"

# What students typically write, evaluated among the solution's variables, and what they are told.
MISTAKES = {
    1: [
        ("n_a", "len(table.loc[a])", "all the meetings"),
        ("n_b", "table.loc[b]", "One number"),
        ("shared", "(table.loc[a] == table.loc[b]).sum()", "both missed"),
        ("shared", "(table.loc[a] | table.loc[b]).sum()", "either attended"),
        ("expected", "n_a / 60 * n_b / 60", "one given meeting"),
        ("expected", "shared", "what you observed"),
        (
            "random_overlap",
            "lambda r, n, i, j: len(set(r.choice(n, i)) & set(r.choice(n, j)))",
            "replace=False",
        ),
        *(
            (
                "random_overlap",
                f"lambda r, n, i, j: len(np.intersect1d(*(r.choice({size}, k, {replace}) "
                "for k in (i, j))))",
                "exactly `n_events`",
            )
            for size, replace in [(60, False), (60, True), ("n + 1", False), ("i + j", False)]
        ),
        ("random_overlap", "lambda r, n, i, j: i * j / n", "always gives the same"),
        ("random_overlap", "lambda r, n, i, j: r.binomial(n, i * j / n**2)", "never pass"),
        ("random_overlap", "lambda r, n, i, j: r.hypergeometric(i, n - i, i)", "should average"),
        ("random_overlap", "lambda r, n, i, j: {1, 2}", "one number"),
        ("simulated_p", "(draws > shared).mean()", ">="),
        ("simulated_p", "(draws == shared).mean()", "exactly this overlap"),
        ("simulated_p", "100 * simulated_p", "percentage"),
        ("exact_p", "1 - exact_p", "Do not subtract"),
        ("needed", "needed - 1", "still above"),
        ("meaning", "'A'", "assuming that they are strangers"),
        ("most_surprising", "(a, b)", "chance explains it"),
        ("most_surprising", "lesson.occasionals", "Another pair"),
        ("most_surprising", "a", "two names"),
    ],
    2: [
        ("agreements", "table.to_numpy().trace()", "none-none"),
        ("agreements", "table.iloc[0, 0] + table.iloc[1, 1]", "Abstaining together"),
        ("oppositions", "table.loc['yes', 'no']", "both ways"),
        ("chance_agree", "1 / 3", "own preferences"),
        ("chance_agree", "p_i['yes'] * p_j['yes']", "also agree"),
        ("chance_oppose", "1 - chance_agree", "abstentions"),
        ("p_agree", "bilink.overlap_pvalue(agreements, n_events, n_i, n_j)", "Without `p=`"),
        ("p_agree", "0", "overlap_pvalue"),
        ("verdict", "'positive'", "a1 alone"),
        ("more_absences", "'same'", "number of events has grown"),
        ("n_negative", "len(net.edges)", "all the links"),
        ("most_opposed", "net.nodes['negative_degree'].idxmin()", "Somebody else"),
        ("is_stable", "lambda *signs: sum(signs) > 0", "take sides"),
        ("is_stable", "lambda *signs: min(signs) > 0", "common enemy"),
        ("is_stable", "lambda *signs: signs.count(-1) != 1", "three enemies"),
        ("is_stable", "lambda x, y, z: x * y * z", "True or False"),
        ("unstable_by_chance", "q * (1 - q) ** 2 + q**3", "three sides"),
        ("unstable_by_chance", "3 * q * (1 - q) ** 2", "three negative"),
    ],
    3: [
        ("n_tests", "150 * 149", "one test"),
        ("n_tests", "150 * 150 / 2", "themselves"),
        ("expected_false", "0", "still passes"),
        ("chance_of_any", "20 * 0.05", "expected number"),
        ("n_false", "len(p_values <= 0.05)", "every test"),
        ("threshold", "0.05 / 150", "not of investors"),
        ("benjamini_hochberg", "lambda p, a: sum(p <= a / len(p))", "thresholds are"),
        (
            "benjamini_hochberg",
            "lambda p, a: sum(x <= a * k / len(p) for k, x in enumerate(sorted(p), 1))",
            "last rank",
        ),
        (
            "benjamini_hochberg",
            "lambda p, a: max(k * (x <= a * k / len(p)) for k, x in enumerate(p, 1))",
            "Sort",
        ),
        ("n_bh", "pairs['bonferroni'].sum()", "Bonferroni's count"),
        ("false_share", "(pairs['none'] & ~pairs['real']).mean()", "all the pairs"),
        ("power", "pairs.loc[pairs['bonferroni'], 'real'].mean()", "all the real ties"),
        ("power_bh", "power", "Bonferroni's share"),
        ("regulator", "'BH'", "innocent"),
        ("explorer", "'none'", "Most of those links"),
    ],
    4: [
        ("density", "strangers.n_links / 40", "per reader"),
        ("expected_birg", "300 * density", "Both must borrow"),
        ("expected_bipcm", "expected_birg", "borrow more than most"),
        ("expected_bicm", "300 * chances.loc[a].mean() * chances.loc[b].mean()", "book by book"),
        ("library_null", "'bipcm'", "bestsellers"),
        ("shuffle_destroys", "'b'", "same ballots"),
        ("shuffled_links", "0", "Try it"),
        ("why_false", "'A'", "1 run in 100"),
        ("votes_null", "'typed-bicm-present'", "its placebo"),
        ("senate", MIXTURE, "same years"),
        ("traders", "'typed-bicm-present'", "timing"),
        ("traders", MIXTURE, "two bursts"),
        ("beyond_party", "'within'", "groups members"),
    ],
    5: [
        ("no_copying", "'same'", "both ends"),
        ("precision", "recall", "That is recall"),
        ("recall", "precision", "That is precision"),
        ("lazy_accuracy", "0", "all the other pairs"),
        ("f1_score", "lambda f, x, m: (f / (f + x) + f / (f + m)) / 2", "ordinary mean"),
        ("best_alpha", "recovery.scores['f1'].max()", "best F1 itself"),
        ("best_alpha", "0.1", "its precision"),
        ("friends_of_friends", "(steps == 1).mean()", "1 step apart"),
        ("guess", f"bilink.project(mystery, {MIXTURE})", "along chains"),
        ("guess", "bilink.project(mystery, 'direct', alpha=1e-30)", "too strict"),
        ("guess", "bilink.project(mystery, 'direct', alpha=0.5, correction='none')", "too lenient"),
        ("guess", "tests.validate()", "other people"),
    ],
}
each_exercise = pytest.mark.parametrize("exercise", MISTAKES)
each_seed = pytest.mark.parametrize("seed", SEEDS)


@cache
def worked(exercise, seed, solutions=True):
    """A copy's variables after all its statements, but for those that only draw something."""
    namespace = {}
    cells = json.loads(exercise_copy(EXERCISES[exercise - 1], seed, solutions=solutions))["cells"]
    for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        for node in ast.parse(source).body:
            if not isinstance(node, ast.Expr) or ast.unparse(node).startswith("lesson.check"):
                exec(ast.unparse(node), namespace)
    return namespace | {"progress": namespace["lesson"].progress()}


@each_seed
@each_exercise
def test_solutions_pass_every_check(exercise, seed):
    progress = worked(exercise, seed)["progress"]
    assert progress, progress


@each_exercise
def test_blanks_pass_no_check_and_offer_hints(exercise):
    blank = worked(exercise, 1, solutions=False)
    assert not blank["progress"] and " 0 of " in repr(blank["progress"])
    names = {name for name, _, _ in MISTAKES[exercise]}
    assert f"of {len(names)} answers" in repr(blank["progress"])
    for verdict in blank["lesson"].check(**{name: blank[name] for name in names}).verdicts:
        assert verdict.status == "Not answered" and len(verdict.message) > 20


@each_seed
@each_exercise
def test_typical_mistakes_fail_with_their_own_advice(exercise, seed):
    variables = worked(exercise, seed)
    for name, attempt, advice in MISTAKES[exercise]:
        feedback = variables["lesson"].check(**{name: eval(attempt, variables)})
        assert not feedback and advice in repr(feedback), (attempt, feedback)


@each_exercise
def test_a_neighbours_answers_do_not_pass(exercise):
    mine, theirs = worked(exercise, 1), worked(exercise, 2)
    assert not mine["lesson"].check(**{name: theirs[name] for name, _, _ in MISTAKES[exercise]})


@each_exercise
def test_no_answer_raises(exercise):
    lesson = worked(exercise, 0)["lesson"]
    odd = [None, "", "<b>", [], (1, 2), {}, np.nan, np.ones((2, 2)), pd.DataFrame(), len, 10**400]
    for name in {name for name, _, _ in MISTAKES[exercise]}:
        for answer in odd:
            assert not lesson.check(**{name: answer}), (name, answer)


@each_exercise
def test_a_solution_runs_whole(exercise):
    """Its widgets are made here, and drawn in the test of the blank copies in JupyterLab."""
    cells = nbformat.read(EXERCISES[exercise - 1], 4).cells
    namespace = {}
    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), namespace)
    assert namespace["lesson"].progress()


@each_seed
def test_what_the_texts_claim_is_true(seed):
    town, votes, market, library, club = (worked(exercise, seed) for exercise in MISTAKES)
    exact = stats.hypergeom.sf(town["shared"] - 1, 60, town["n_a"], town["n_b"])
    assert town["exact_p"] == pytest.approx(exact)
    assert town["simulated_p"] == pytest.approx(exact, abs=0.03)
    assert town["shared"] > max(20, town["expected"])
    assert {*map(tuple, town["network"].edges[["source", "target"]].to_numpy())} == {
        *town["lesson"].friends
    }

    balance = votes["net"].balance()
    assert votes["p_agree"] < 1e-3
    assert balance.unstable / balance.triangles < votes["unstable_by_chance"] / 10

    assert 200 < market["n_false"] < market["expected_false"]
    assert market["p_values"].nsmallest(10).max() < 0.05 / 10
    assert market["false_share"] > 0.5 and market["power"] < 1

    lesson = library["lesson"]
    links = [len(bilink.project(lesson.strangers, null).edges) for null in ("birg", "bicm")]
    assert links[0] >= 200 and links[1] == 0
    edges = bilink.project(lesson.clubs, "bicm").edges
    clubs = lesson.clubs.agent_attributes["club"]
    first, second = (clubs.loc[edges[end]].to_numpy() for end in ("source", "target"))
    assert len(edges) == 30 and ((first == second) & (first != "none")).all()
    assert library["shuffled_links"] >= 24 and library["net"].placebo(1, within="day").links > 200
    peers = bilink.project(lesson.parliament, "peers-present", opposing=library["opposing"])
    assert len(peers.edges) > 200 and peers.placebo(3, within="day").links.sum() <= 1
    shared = library["books_shared_by_a_and_b"](lesson.strangers)
    assert library["expected_bipcm"] < shared == pytest.approx(library["expected_bicm"], rel=0.2)

    assert len(club["false_links"]) >= 20 and club["friends_of_friends"] > 0.6


def test_editing_the_papers_table_does_what_the_answer_says():
    before, after = (bilink.overlap_pvalue(17, n, 40, 30, p=32 / 75) for n in (100, 200))
    assert after < before < 0.01 < bilink.overlap_pvalue(2, 100, 40, 30, p=118 / 300)


def test_numbers_may_be_rounded_but_a_known_mistake_never_passes():
    fault = number(0.3933, "Think.", {0.3912: "Nearly the same, by luck."}).fault
    assert [fault(right) for right in (0.39, np.float32(0.3933), pd.Series([0.3933]))] == [""] * 3
    assert fault(0.3912) == "Nearly the same, by luck."
    assert fault(0.42).startswith("Close") and fault(0.7) == "Think."
    assert "quotes" in fault("0.39") and "commas" in fault((0, 39))


def test_choices_ignore_letter_case_and_list_the_options():
    fault = choice("B", "Think.", {"A": "No."}).fault
    assert (fault(" b "), fault("a")) == ("", "No.")
    assert "'A', 'B'" in fault("D")


def test_a_faulty_function_is_explained():
    fault = function(lambda attempt: attempt(0) and "", "Think.").fault
    assert "ZeroDivisionError" in fault(lambda x: 1 / x)
    assert "`return`" in fault(lambda x: None)
    assert "without calling it" in fault(3)


def test_a_students_text_stays_text():
    def fails(*_):
        raise ValueError("<img src=x>")

    assert "&lt;img" in ManyTests().check(benjamini_hochberg=fails)._repr_html_()


def test_a_misspelt_name_or_a_bad_seed_is_refused():
    with pytest.raises(ValueError, match="'n_tests'"):
        ManyTests().check(ntests=1)
    with pytest.raises(ValueError, match="must be a whole number"):
        ManyTests(-1)


def test_a_lesson_with_no_seed_draws_one_that_repeats_it():
    first, second = ManyTests(None), ManyTests(None)
    assert first.seed != second.seed
    assert ManyTests(first.seed).market.to_matrix().equals(first.market.to_matrix())
