import json
import shutil

import fpcore
from fpcore.inference import model, selfcheck


def test_the_self_check_passes_on_the_shipped_model_and_fails_on_a_changed_one(tmp_path):
    assert selfcheck.differing(fpcore.Detector(device="cpu"), model.Model.open(model.SHIPPED)) == []
    manifest = shutil.copytree(model.SHIPPED, tmp_path / "model") / model.MANIFEST
    stored = json.loads(manifest.read_text())
    stored["thresholds"]["point"] = 1
    manifest.write_text(json.dumps(stored))
    changed = model.Model.open(manifest.parent)
    assert {"whorl", "loop"} <= set(selfcheck.differing(fpcore.Detector(changed.folder), changed))
