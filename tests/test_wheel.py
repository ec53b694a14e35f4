"""Nothing drops out of the wheel, which holds only the packages and files that are listed."""

from layout import FILES, SETUPTOOLS


def test_every_package_is_listed():
    found = {package for path, package in FILES.items() if path.suffix == ".py"}
    assert found == set(SETUPTOOLS["packages"]), "list them in pyproject.toml"


def test_every_other_file_is_package_data():
    patterns = ["*.py", *SETUPTOOLS["package-data"]["*"]]
    assert [path for path in FILES if not any(map(path.match, patterns))] == []
