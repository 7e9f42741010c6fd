"""Python in a process of its own."""

import os
import subprocess
import sys

from tools.generated import ROOT


def python(*arguments, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )


def printed(code, **environment):
    done = python("-c", f"import confest, numpy as np\n{code}", **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
