"""The examples of docs/gateway.md, with only the port and the index's name changed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import titles

PAGE = Path(__file__).parents[2] / "docs" / "gateway.md"


@pytest.mark.parametrize("language", ["sh", "python", "js"])
def test_an_example_runs(gateway, javascript, create, language):
    index = create(titles(), text="title")
    source = re.search(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    source = source.replace("http://localhost:9280", gateway.url).replace("news", index.name)
    if language == "js":
        output = javascript(source)
    else:
        output = subprocess.check_output(
            [sys.executable if language == "python" else "sh", "-c", source], text=True
        )
    best = index.search("cheap flights", filters=["topic=travel"] * (language == "js"))[0]
    assert best.source["title"] in output
