"""What JAX and XLA really write, other than HLO text, is named, and the advice then works."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

import berth

args = (jnp.ones((8, 8)),)
PROGRAM = "import jax; jax.jit(lambda x: jax.numpy.tanh(x @ x))(jax.numpy.ones((8, 8)))"


def f(x):
    return jnp.tanh(x @ x)


def refusal(source):
    with pytest.raises(berth.InputError) as raised:
        berth.plan(source)
    return raised.value.message


def dump(flags, folder):
    environment = os.environ | {"XLA_FLAGS": flags}
    subprocess.run([sys.executable, "-c", PROGRAM], env=environment, cwd=folder, check=True)


def test_the_forms_of_a_lowered_function():
    lowered = jax.jit(f).lower(*args)
    assert "MLIR text" in refusal(lowered.as_text())
    assert "MLIR text" in refusal(lowered.as_text(debug_info=True))
    assert "MLIR bytecode" in refusal(jax.export.export(jax.jit(f))(*args).mlir_module_serialized)
    assert "binary proto" in refusal(lowered.compiler_ir("hlo").as_serialized_hlo_module_proto())
    assert "a jaxpr" in refusal(str(jax.make_jaxpr(f)(*args)))


def test_the_files_of_a_dump(tmp_path):
    dump("--xla_dump_to=a --xla_dump_hlo_as_proto --xla_dump_hlo_as_dot", tmp_path)
    dump("--xla_dump_to=b --xla_dump_hlo_as_proto --xla_dump_compress_protos", tmp_path)
    for pattern, kind in [
        ("a/*.hlo.pb", "binary proto"),
        ("a/*.dot", "a graph"),
        ("b/*.gz", "gzip"),
    ]:
        assert {kind in refusal(path) for path in tmp_path.glob(pattern)} == {True}


def test_the_advice_works(tmp_path):
    advice = refusal(jax.jit(f).lower(*args).as_text())
    expression, flags = re.search(r"use (\S+), or .*XLA_FLAGS='(.*)'", advice).groups()
    text = eval(expression)
    dump(flags, tmp_path)
    command = [Path(sysconfig.get_path("scripts"), "berth"), "plan", tmp_path / "FOLDER"]
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(rf"working .* {berth.plan(text).working_bytes} ", summary)


def test_a_module_that_is_cut_anywhere_says_so():
    text = jax.jit(f).lower(*args).compile().as_text().rstrip().encode()
    assert {"cut short" in refusal(text[:size]) for size in range(len(text))} == {True}


def test_diff_reads_json_with_a_byte_order_mark():
    plan = berth.plan(jax.jit(f).lower(*args))
    assert berth.diff("\ufeff" + plan.text("json"), plan).before_bytes == plan.total_bytes
