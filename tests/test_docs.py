"""The docs' examples run, and name only commands, options and pages that exist."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.reference import commands, reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == reference(), (
        "run `python -m tests.support.reference > docs/commands.md`"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    known = {
        name: {flag for each in command.params for flag in each.opts + each.secondary_opts}
        for name, command in commands().items()
    }
    code = "\n".join(blocks(page, "sh|console")).replace("\\\n", " ")
    for name, rest in re.findall(r"\bes-cmrm ((?:node )?[a-z][a-z-]*)([^\n|#]*)", code):
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= known[name]
    for target, _, anchor in (
        link.partition("#")
        for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8"))
    ):
        place = page.parent / target if target else page
        assert place.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", place.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize(
    ("page", "language", "indexed"),
    [
        ("getting-started", "sh", False),
        ("querying", "sh", True),
        ("operating", "sh", False),
        ("confidence", "sh", True),
        ("python-api", "python", False),
        ("paper", "python", False),
    ],
)
def test_examples_run(
    page, language, indexed, cli, scenes, scenes_model, engine_url, index_name, tmp_path
):
    if language == "sh" and not all(map(shutil.which, ("bash", "curl", "jq"))):
        pytest.skip("the shell examples need bash, curl and jq")
    scenes.copy(tmp_path / "photos", range(120))
    shutil.copy(scenes.labels, tmp_path)
    if indexed:
        cli("index", tmp_path / "photos", "--model", scenes_model)
    script = "\n".join(blocks(ROOT / "docs" / f"{page}.md", language))
    script = re.sub(r"\b(images|mine)\b", index_name, script)
    command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {
        "ES_CMRM_URL": engine_url,
        "ES_CMRM_INDEX": index_name,
        "PATH": path,
    }
    done = subprocess.run(
        [*command, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    assert ("blue" if page == "paper" else "scene-") in done.stdout
    assert '"hits":[]' not in done.stdout
