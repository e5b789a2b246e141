import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_tutorial_does_and_prints_what_it_says(tmp_path):
    shutil.copy(ROOT / "examples/warehouse.csv", tmp_path)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    _, *blocks = re.findall(
        r"```(\w*)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL
    )

    def printed(*command):
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        ).stdout

    for language, text in blocks:
        if language == "yaml":
            (tmp_path / "study.yaml").write_text(text)
        elif language == "python":
            assert printed(sys.executable, "-c", text).strip() == text.rpartition("# ")[2].strip()
        else:
            lines = [line.removeprefix("$ ") for line in text.splitlines()]
            commands = [line for line in lines if line.startswith("phasefleet ")]
            output = [line.rstrip() for line in printed("bash", "-ec", "\n".join(commands)).splitlines()]
            assert [line for line in lines if line not in commands and line not in output] == []
    assert all(
        (tmp_path / name).exists()
        for name in ("gains/export/survival.pdf", "gains/export/table.tex", "twist/report.html")
    )
