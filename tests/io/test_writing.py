import os
import stat

import pandas as pd
import pytest

from bilink.io.writing import check_targets, replacing, write_table

LABELS = pd.DataFrame({"label": ["a\rb", "c\nd", "plain"], "n": [1, 2, 3]})


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(save, mode):
    (path := save("old")).chmod(mode)
    write_table(LABELS, path)
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_a_private_file_is_drafted_in_a_private_folder(tmp_path):
    """On Windows, a file keeps the rights of the folder that it was made in."""

    def draft_folder_mode(path):
        with replacing(path) as draft:
            draft.write_text("new")
            return stat.S_IMODE(draft.parent.stat().st_mode)

    (usual := tmp_path / "usual").mkdir()
    path = tmp_path / "t.csv"
    assert draft_folder_mode(path) == stat.S_IMODE(usual.stat().st_mode)
    path.chmod(0o640)
    assert draft_folder_mode(path) == 0o700


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save):
    path = save("old")
    with pytest.raises(KeyError), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyError
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_line_breaks_in_labels_do_not_split_rows(tmp_path):
    write_table(LABELS, tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv").equals(LABELS)


def test_an_input_is_no_target_under_any_name(save):
    path = save("a,b")
    os.link(path, other := path.with_name("other.csv"))
    check_targets([path.with_name("new.csv")], [path])
    with pytest.raises(ValueError, match="overwrite the input"):
        check_targets([other], [path])
