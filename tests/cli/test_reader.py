"""HLO text: its forms, its sizes, and what is said about text that cannot be used."""

import pytest
from conftest import berth
from plans import Plan, module, refusal


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("s4[7]{0}", 7), ("s4[7]{0:E(4)}", 4), ("u1[9]{0:E(1)}", 2), ("f6e2m3fn[3]", 3),
        ("f8e8m0fnu[3]", 3), ("bf16[3]", 6), ("c128[2]", 32), ("pred[]", 1), ("f32[3,0]", 0),
        ("token[]", 0), ("opaque[]", 8), ("()", 0), ("b(f32[4, 2])", 32), ("f32[<=6,2]", 56),
        ("f32[5,130]{1,0:T(8,128)}", 8192), ("f32[5,130]{0,1:T(8,128)}", 69632),
        ("bf16[5,130]{1,0:T(8,128)(2,1)S(1)}", 4096), ("s32[]{:T(256)}", 1024),
        ("u8[3]{0:T(2)L(16)}", 16), ("u8[3]{0:L(16)}", 3), ("(f32[9], (s8[], s8[]))", 16),
        ("s32[2048,1,128,128,4]{4,3,2,0,1:T(8,128)}", 16 << 30), ("f32[2]{}", 8),
    ],
)  # fmt: skip
def test_sizes(shape, size):
    assert Plan(module(f"p = {shape} parameter(0)")).row("p")["size"] == size


ATTRIBUTES = [
    "window={size=3x3 pad=1_1x1_1}",
    "dim_labels=b01f_01io->b01f",
    "replica_groups=[2,4]<=[4,2]T(1,0)",
    "sharding={devices=[2,1]<=[2]}",
    "slice={[0:4:2], [1:3]}",
    "literal=s32[2]{0} {1, 2}",
    'metadata={op_name="a}, calls=%b" source_file="x\\"y//z.py" source_line=3}',
    'backend_config={"k":["}",1]}',
    'future=#sdy.mesh<["a"=2]>',
    "axes=mesh['a'=4,'b'=2] {'a'}",
]


def test_unknown_attributes_are_printed_as_they_came():
    line = f"  ROOT %n = f32[4]{{0}} negate(%p), {', '.join(ATTRIBUTES)}\n"
    assert line in Plan(module("p = f32[4] parameter(0)\n" + line)).hlo


def test_the_text_of_2018():
    text = """HloModule old:
    %max (a: f32[], b: f32[]) -> f32[] {
      %a = f32[] parameter(0)
      %b = f32[] parameter(1)
      ROOT %m = f32[] maximum(f32[] %a, f32[] %b)
    }
    ENTRY %main (p: f32[2,1]) -> (pred[2,1], f32[2,1]) {
      %p = f32[2,1]{1,0} parameter(0)
      %c = f32[2,1]{1,0} constant(f32[2,1] { {1}, {2} })
      %sum = f32[2,1]{1,0} cross-replica-sum(f32[2,1]{1,0} %p), to_apply=%max
      %less = pred[2,1]{1,0} less-than(f32[2,1]{1,0} %sum, f32[2,1]{1,0} %c)
      ROOT %ROOT.1 = (pred[2,1]{1,0}, f32[2,1]{1,0}) tuple(pred[2,1]{1,0} %less, f32[2,1]{1,0} %sum)
    }"""
    plan = Plan(text)
    assert (plan.summary["output_bytes"], plan.summary["thread_local_bytes"]) == (26, 12)
    assert "Warning" not in plan.text


def test_hand_written_text_gives_the_same_plan():
    clean = """inline.1 {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT s = f32[] add(a, b)
    }
    main {
      p = f32[4,2]{1,0} parameter(0)
      z = f32[] constant(0)
      n = f32[4,2]{1,0} negate(p), sharding={ replicated }
      r = f32[4] reduce(n, z), dimensions={1}, to_apply=inline.1
    }"""
    loose = """\ufeff// A comment.\r\n\r\nmain (p: f32[4,2]) -> f32[4] {
      p = f32[4, 2] {1, 0} parameter( 0 ) /* another */ z =\r\n f32[] constant(0)
      n = negate(p), sharding=\r\n{\r\n replicated // why\r\n}
      ROOT r = f32[4] reduce(%n,\tf32[] z), dimensions={1},
        to_apply={ a = f32[] parameter(0) b = f32[] parameter(1) s = f32[] add(a, b) } }"""
    assert Plan(loose, "--schedule", "keep").hlo == Plan(clean, "--schedule", "keep").hlo


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_change_nothing(example, ending):
    clean = "// A title.\n" + example.read_text()
    assert Plan(clean.replace("\n", ending)).hlo == Plan(clean).hlo


def test_an_error_gives_file_line_column_and_a_caret(tmp_path):
    path = tmp_path / "bad.hlo"
    path.write_text("e {\n  a = f32[] parameter(0)\n\tb = f32[] add(a, missing)\n}\n")
    assert berth("plan", path, status=2).stderr == (
        f"{path}:3:19: error: 'missing' is not an instruction defined above\n"
        "   b = f32[] add(a, missing)\n"
        "                    ^\n"
    )


P = "p = f32[4] parameter(0)\n"
IDENTITY = "f { ROOT x = f32[4] parameter(0) }"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the text ends here"),
        ("module @jit_f attributes {} {}", "StableHLO"),
        ("\x1f\x08", "the byte 0x1f"),
        (module(P)[:-3], "cut short"),
        (module(P) + module(P), "second module"),
        (module(P + P), "defined twice"),
        (module("p = f33[4] parameter(0)"), "unknown element type 'f33'"),
        (module("p = f32[4,4]{1,1} parameter(0)"), "each of the 2 dimensions once"),
        (module("p = f32[?] parameter(0)"), "has no bound"),
        (module("p = f32[4]sparse{2} parameter(0)"), "sparse"),
        (module("p = f32[4,4]{1,0:T(*,2)} parameter(0)"), "merges or splits"),
        (module("p = f32[4294967296,4294967296] parameter(0)"), "2^61"),
        (module("p = f32[99999999999999999999] parameter(0)"), "too large"),
        (module("p = f32[4] parameter(1)"), "leaves a gap"),
        (module("p = " + "(" * 65 + ")" * 65 + " parameter(0)"), "limit of 64"),
        (module(P + "n = f32[4] add(negate(p), p)"), "nested operands"),
        (module(P + "n = dot(p, p)"), "write the result's shape"),
        (module(P + 'n = f32[4] abs(p), a={"}'), "never closed"),
        (module(P + "n = f32[4] get-tuple-element(p), index=0"), "lacks a tuple element"),
        (module(P + "n = f32[8] bitcast(p)"), "differ in size"),
        (module(P + "n = f32[4] while(p), body=f", IDENTITY), "only the second"),
        (module(P + "n = f32[4] call(p, p), to_apply=f", IDENTITY), "passes 2 arguments"),
        (module(P + "n = f32[4] novel(p), using=f", IDENTITY), "unknown opcode 'novel'"),
        (module(P + "n = ((f32[4]), f32[4]) async-start(p), calls=f", IDENTITY), "has no done"),
        (module(P + "n = f32[4] tuple-select(p, p, p)"), "gone from XLA"),
        (module(P, header=", input_output_alias={ {}: (1, {}) }"), "names input 1"),
        (module(P + "n = f32[8] iota()", header=", input_output_alias={ {}: (0, {}) }"), "donated"),
    ],
)
def test_refusals(text, message):
    assert message in refusal(text)


def test_an_unknown_opcode_shares_nothing_and_is_reported():
    plan = Plan(module(P + "a = f32[4] abs(p)\nb = f32[4] novel(a)"))
    assert plan.place("a") != plan.place("b")
    assert "unknown opcode 'novel'" in plan.text
