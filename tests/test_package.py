import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, ROOT]
    subprocess.run(install, check=True, capture_output=True)
    script = "import seqal.cli; print(seqal.__file__); seqal.cli.main(['demo'])"
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(site))
    assert (tmp_path / "seqal-demo" / "report.html").exists()
    runs = json.loads((tmp_path / "seqal-demo" / "results.json").read_text())["runs"]
    auto, random = (
        sum(point["f1"] for run in runs if run["strategy"] == name for point in run["points"])
        for name in ("auto", "random")
    )
    assert auto > random
