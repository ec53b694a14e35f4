"""The sweep keeps up with the public interface."""

import os
import subprocess
import sys
from pathlib import Path


def test_every_public_name_has_a_case(shared):
    script = Path(__file__).parents[1] / "benchmarks" / "sweep.py"
    environment = os.environ | {"BILINK_SHARED": str(shared)}
    command = [sys.executable, script, "Bipartite.rca_values"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].count(" MB") == 3
