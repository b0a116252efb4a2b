"""From `make dist` to an installation that works with the sources gone."""

import importlib.util
import shutil
from pathlib import Path

from results import read_results

ROOT = Path(__file__).resolve().parent.parent


def test_install_from_the_tarball(run, tmp_path, monkeypatch):
    for name in ("MAKEFLAGS", "MAKELEVEL", "BUILD", "PROGRAM", "GEMMBENCH"):
        monkeypatch.delenv(name, raising=False)
    tarball, source, stage = tmp_path / "a.tar.gz", tmp_path / "source", tmp_path / "my stage"
    new_files_too = "LS_FILES=--cached --others --exclude-standard"
    run("make", "dist", f"TARBALL={tarball}", f"BUILD={tmp_path}", new_files_too, cwd=ROOT, code=0)
    source.mkdir()
    run("tar", "-xf", tarball, "--strip-components=1", cwd=source, code=0)
    where = ["PREFIX=/opt/gb", f"DESTDIR={stage}", "CFLAGS=-O0"]
    run("make", "-j4", "install", *where, cwd=source, code=0)
    prefix = shutil.copytree(stage / "opt/gb", tmp_path / "moved", symlinks=True)
    run("make", "uninstall", *where, cwd=source, code=0)
    assert all(path.is_dir() for path in stage.rglob("*"))
    shutil.rmtree(source)

    for name in ("include/gemmbench.h", "share/man/man1/gemmbench.1"):
        assert "gemmbench" in (prefix / name).read_text()
    assert list(prefix.glob("share/gemmbench/examples/*.cu"))
    for command in prefix.glob("bin/*"):
        assert "usage" in run(command, "--help", code=0).stdout.lower()

    def installed(command):
        name, *options = command.split()
        return run(prefix / "bin" / f"gemmbench-{name}", *options, cwd=tmp_path, code=0)

    installed("hunt -n 3 --sides 1:9 -b 1 --seconds 0 --device cpu -o a.csv")
    assert [row["status"] for row in read_results([tmp_path / "a.csv"])] == ["ok"] * 3
    assert "3 within noise" in installed("compare a.csv a.csv").stdout
    if importlib.util.find_spec("matplotlib"):
        assert installed("sweep-sizes -s 8,16 --seconds 0 -o b.csv").stdout == "b.csv\nb.png\n"
