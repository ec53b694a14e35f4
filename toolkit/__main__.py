"""`python -m bilink`: the `bilink` command, for where scripts are not on PATH."""

from bilink.notebooks.cli import main

main(prog_name="bilink")
