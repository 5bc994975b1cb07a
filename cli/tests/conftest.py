"""Fixtures that several tests use."""

import itertools
import json
from pathlib import Path
from typing import Any

import pytest
from running import NAMES


@pytest.fixture
def awkward(tmp_path: Path) -> Path:
    """A problem whose names would do harm if they were taken for anything but text."""
    link = {"bandwidth_in_mbps": 10, "bandwidth_out_mbps": 10}
    problem: dict[str, Any] = {
        "nodes": [
            {"name": name, "site": name, "mips": 1000, "max_operators": 1, **link} for name in NAMES
        ],
        "operators": [{"name": name, "instructions_m": 1} for name in NAMES],
        "streams": [{"from": one, "to": other} for one, other in itertools.pairwise(NAMES)],
    }
    problem["operators"][0]["rate_per_s"] = 1
    (tmp_path / "awkward.json").write_text(json.dumps(problem))
    return tmp_path / "awkward.json"
