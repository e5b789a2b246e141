import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_readmes_commands_run(domain, tmp_path):
    (block,) = re.findall(
        r"```sh\nsource .venv/bin/activate\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
    )
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", block],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    assert len(re.findall(r"outcome +reached", done.stdout)) >= 2
    assert (tmp_path / "first/report.html").exists()


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
                ], (page.name, anchor)


def test_every_package_has_the_same_version_and_licence():
    import phasefleet

    files = [
        *ROOT.glob("ros2_ws/src/*/package.xml"),
        *ROOT.glob("ros2_ws/src/*/setup.cfg"),
        ROOT / "pyproject.toml",
    ]
    assert len(files) == 11
    for file in files:
        assert re.search(rf"version(>| = \"?){phasefleet.__version__}\b", file.read_text()), file
        assert "Apache-2.0" in file.read_text()
