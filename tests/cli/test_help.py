import shlex

import pytest
from click.shell_completion import ShellComplete

from gpuimg_cli import chain, cli
from gpuimg_cli.ops import OPERATIONS

from .conftest import gpuimg
from .test_process import start


@pytest.mark.parametrize("name", cli.gpuimg.commands)
def test_help_has_an_example_that_parses(name):
    example = shlex.split(gpuimg(f"{name} --help").stdout.split("Example:\n")[1].splitlines()[0])
    assert example[:2] == ["gpuimg", name]
    values = cli.gpuimg.commands[name].make_context(name, example[2:]).params
    if name in OPERATIONS:
        OPERATIONS[name].step(**cli.options.typed_values(OPERATIONS[name].params, values))
    if name == "run":
        assert len(chain.parse(values["paths"][-1]).links) > 1


@pytest.mark.parametrize("name", OPERATIONS)
def test_help_has_every_option_and_default(name):
    text = " ".join(gpuimg(f"{name} --help").stdout.split())
    assert all(option.opts[0] in text for option in cli.options.SHARED)
    for param in OPERATIONS[name].params:
        assert param.option in text
        assert param.default is None or param.default is False or f"[default: {param.default}]" in text


@pytest.mark.parametrize(("typed", "meant"), [("meidan", "median"), ("fill_holes", "fill-holes")])
def test_a_mistyped_command_names_the_nearest(typed, meant):
    assert f"Did you mean {meant}?" in gpuimg(f"{typed} in.png out.png", 2).stderr


@pytest.mark.parametrize(
    ("words", "typed", "offered"),
    [
        ("", "wat", ["watershed"]),
        ("label", "--min", ["--min-area"]),
        ("run in out", "--sk", ["--skip-existing"]),
        ("mask --mode", "k", ["keep"]),
        ("label --render", "b", ["boxes"]),
        ("median", "", ["file"]),
        ("label --table", "", ["file"]),
        ("watershed --markers", "", ["file"]),
        ("nothing", "--x", []),
    ],
)
def test_completion(words, typed, offered):
    items = ShellComplete(cli.gpuimg, {}, "gpuimg", "").get_completions(words.split(), typed)
    assert [item.value or item.type for item in items] == offered


def test_the_process_answers_the_shell():
    process = start("", _GPUIMG_COMPLETE="bash_complete", COMP_WORDS="gpuimg med", COMP_CWORD="1")
    assert process.communicate(timeout=120) == ("plain,median\n", "")
