"""Student copies in a real JupyterLab, with no network."""

import nbformat
import pytest
from browser import painted

from bilink.notebooks.classroom import exercise_copy
from bilink.notebooks.classroom.copies import EXERCISES


@pytest.mark.parametrize("path", EXERCISES, ids=lambda path: path.stem)
def test_a_blank_copy_runs_to_the_end_and_hints_on_request(lab, path):
    cells = nbformat.reads(exercise_copy(path, 31).decode(), 4).cells
    page = lab.run("%reset -f", *(cell.source for cell in cells if cell.cell_type == "code"))
    checks = page.locator(".bilink-check")
    assert " 0 of " in checks.last.inner_text()
    assert checks.filter(has_text="Not answered").count() == checks.count() - 1
    closed = checks.first.inner_text()
    checks.first.get_by_text("Hint").click()
    assert len(checks.first.inner_text()) > len(closed) + 20
    painted(page)
