"""`python -m bilink`: the `bilink` command, for where scripts are not on PATH."""

from importlib.metadata import distribution

distribution("bilink").entry_points["bilink"].load()(prog_name="bilink")
