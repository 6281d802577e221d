import subprocess
import sys

import pytest

import fpcore
from helpers import as_wsq

APPLICATION = """
import sys
import fpcore

print(fpcore.detect(sys.argv[1]).points)
"""


def test_a_pyinstaller_build_reads_wsq_with_no_options(loop, tmp_path):
    pytest.importorskip("PyInstaller")
    (tmp_path / "app.py").write_text(APPLICATION)
    (tmp_path / "loop.wsq").write_bytes(as_wsq(loop))
    subprocess.run([sys.executable, "-m", "PyInstaller", "app.py"], cwd=tmp_path, check=True)

    found = subprocess.check_output([tmp_path / "dist/app/app", tmp_path / "loop.wsq"], text=True)
    assert found.strip() == str(fpcore.detect(as_wsq(loop)).points) != "()"
    assert not list(tmp_path.glob("dist/app/*/torch"))
