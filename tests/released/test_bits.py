"""Every result of 0.2.0 keeps its bits. The conformance tests hold the other backends to these."""

import json
from pathlib import Path

import pytest

from ..conftest import needs_card
from . import results

DIGESTS = json.loads(Path(__file__).with_name("digests.json").read_text())
pytestmark = pytest.mark.parametrize("name", ["multicore", pytest.param("cuda", marks=needs_card)])


@pytest.mark.parametrize("steps", results.CHAINS)
def test_a_chain(steps, name):
    assert results.of_chain(steps, name) == DIGESTS[steps]


@pytest.mark.parametrize("words", results.COMMANDS)
def test_a_command(words, name):
    assert results.of_command(words, name) == DIGESTS[words]
