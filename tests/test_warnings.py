"""A deprecation fails the tests, wherever they run the code that causes it."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "base", ["DeprecationWarning", "PendingDeprecationWarning", "FutureWarning", "UserWarning"]
)
def test_a_deprecation_is_an_error_here_and_in_a_subprocess(base):
    code = f"import warnings\nclass Old({base}): ...\nwarnings.warn('going away', Old)"
    with pytest.raises(Warning, match="going away"):
        exec(code, {})
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 1 and "going away" in run.stderr
