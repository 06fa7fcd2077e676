import inspect
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from tests.support.photos import run

ROOT = Path(__file__).parents[1]


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_the_demo_runs_from_a_wheel_on_the_embedded_node(node_home, tmp_path):
    python(f"import build.__main__ as b; b.main(['-wn', '-o', {str(tmp_path)!r}, {str(ROOT)!r}])")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "es_cmrm/web/static/index.html" in wheel.namelist()
    code = "import es_cmrm.cli as cli; print(cli.__file__); cli.app(['demo'])"
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "ES_CMRM_HOME": str(node_home),
    }
    done = python(code, cwd=tmp_path, env=environment)
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert "composites" in done.stderr
    shown = [line for line in done.stdout.splitlines() if "scene-" in line]
    subjects = ["cat"] * 3 + ["coffee"] * 6
    assert "doubtful" not in done.stdout
    assert all(subject in line for subject, line in zip(subjects, shown, strict=True))
    (curl,) = re.findall(r"curl -s .*?\n\n", done.stdout, re.S)
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    found = json.loads(subprocess.check_output(curl, shell=True, env=environment))
    assert [hit["_source"]["path"] in "".join(shown[3:6]) for hit in found["hits"]["hits"]].count(
        True
    )
    assert "es-cmrm serve --index demo" in done.stdout


def test_help_and_search_stay_light():
    code = "import sys, es_cmrm.cli, es_cmrm.api.search; print(*sys.modules)"
    assert not {"numpy", "PIL", "elasticsearch", "opensearchpy", "fastapi"} & set(
        python(code).stdout.split()
    )


def test_every_public_signature_can_be_read():
    import es_cmrm

    public = [getattr(es_cmrm, name) for name in es_cmrm.__all__]
    classes = [e for e in public if inspect.isclass(e) and not issubclass(e, Exception)]
    methods = [v for each in classes for k, v in vars(each).items() if not k.startswith("_")]
    for each in [*classes, *filter(inspect.isfunction, public + methods)]:
        assert str(inspect.signature(each)).startswith("(")


def test_the_command_tells_its_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert run("--version").stdout == f"es-cmrm {project['version']}\n"


def test_every_name_in_the_api_imports():
    import es_cmrm

    names = [
        line.split()[-1] for line in (ROOT / "es_cmrm" / "__init__.pyi").read_text().splitlines()
    ]
    assert [getattr(es_cmrm, name).__name__ for name in names] == names


def test_the_vocabulary_is_the_only_large_file_in_the_repository():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    sizes = {name: (ROOT / name).stat().st_size for name in tracked}
    assert sizes.pop("es_cmrm/text/general.npz") <= 8_000_000
    assert [name for name, size in sizes.items() if size > 1_500_000] == []
