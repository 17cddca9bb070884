"""A result that rests on less than was there says so, and its bucket is not good."""

import json

import pytest
from harness import report
from shop import crash


@pytest.mark.parametrize("others", [0, 5000], ids=["alone", "past-the-limit"])
def test_a_saved_loss_weakens_the_bucket_and_a_plain_warning_does_not(tmp_path, others):
    saved = report(crash(tmp_path))
    for loss, quality in ((False, "good"), (True, "weak")):
        saved["warnings"] = [*({"code": "other", "message": str(n)} for n in range(others)),
                             {"code": "other", "message": "gone", "loss": loss}]
        (tmp_path / "saved").write_text(json.dumps(saved))
        again = report(tmp_path / "saved")
        assert again["bucket"]["quality"] == quality
        assert again["warnings"][-1].get("loss", False) == loss
        assert (again["bucket"]["id"] == saved["bucket"]["id"]) != loss
