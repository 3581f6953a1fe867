"""The verifier rejects each kind of wrong plan, and accepts its right twin."""

import json

import pytest
from conftest import berth
from plans import Plan, module


def apart(entry, callees="", header=""):
    """A valid plan in which every value that is free to move has an allocation to itself."""
    plan = Plan(module(entry, callees, header))
    del plan.json["summary"]
    defined = {name.replace("{}", "") for name in plan.ranges()}
    rows = []
    for row in plan.json["values"]:
        index = "{" + ",".join(map(str, row["index"])) + "}" if row["index"] else ""
        if row["instruction"] + index not in defined:
            continue
        allocations = plan.json["allocations"]
        kind = allocations[row["allocation"]]["kind"]
        if row["instruction"] not in ("p", "q", "c", "out"):
            allocations.append({"id": len(allocations), "kind": "temp", "size": 4096})
            row.update(allocation=len(allocations) - 1, offset=0)
        else:
            assert kind != "temp"
        rows.append(row)
    plan.json["values"] = rows
    return plan


def put(plan, moved, onto, shift=0):
    allocation, offset = plan.place(*onto.split()[:1], *map(int, onto.split()[1:]))
    row = plan.row(*moved.split()[:1], *map(int, moved.split()[1:]))
    row.update(allocation=allocation, offset=offset + shift)


USE = 'out = f32[] custom-call({}), custom_call_target="use"'
TWO = "p = f32[64] parameter(0)\na = f32[64] negate(p)\n"


def test_an_in_place_pair_must_not_be_shifted():
    plan = apart(TWO + "b = f32[64] exponential(a)\n" + USE.format("b"))
    put(plan, "b", "a")
    plan.check(0)
    put(plan, "b", "a", 64)
    assert "shifted" in plan.check(1)


def test_only_an_elementwise_reader_may_overwrite_its_operand():
    plan = apart(TWO + "b = f32[64] reverse(a), dimensions={0}\n" + USE.format("b"))
    plan.check(0)
    put(plan, "b", "a")
    assert "element by element" in plan.check(1)


def test_a_later_reader_protects_a_value():
    plan = apart(TWO + "b = f32[64] exponential(a)\n" + USE.format("a, b"))
    put(plan, "b", "a")
    assert "'a' is needed by 'out', but 'b' has overwritten it" in plan.check(1)


def test_an_unread_output_needs_room():
    pair = 'b = (f32[64], f32[64]) custom-call(p), custom_call_target="f"\n'
    plan = apart(TWO + pair + "g = f32[64] get-tuple-element(b), index=0\n" + USE.format("a, g"))
    plan.check(0)
    for other, message in (("b 0", "overlaps"), ("a", "overwritten")):
        put(plan, "b 1", other)
        assert message in plan.check(1)
    plan.row("b", 1)["size"] = 0
    assert "no room" in plan.check(1)
    plan.json["values"].remove(plan.row("b", 1))
    assert "no place" in plan.check(1)


WRAPPED = """w { x = f32[64] parameter(0)
  inner = f32[64] reverse(x), dimensions={0}
  ROOT y = f32[64] reverse(inner), dimensions={0} }"""


@pytest.mark.parametrize(
    ("start", "done", "others"),
    [
        ("(f32[64], f32[64], u32[]) copy-start(a)", "copy-done(s)", ["s 0", "s 2"]),
        ("(f32[64], u32[]) copy-start(a)", "copy-done(s)", ["s 0"]),
        ("(f32[64], f32[64]) all-gather-start(a), dimensions={0}", "all-gather-done(s)", ["s 1"]),
        (
            "(f32[64], f32[64], u32[], u32[]) collective-permute-start(a)",
            "collective-permute-done(s)",
            ["s 1"],
        ),
        (
            "((f32[64]), f32[64], s32[]) reverse-start(a), dimensions={0}",
            "reverse-done(s)",
            ["s 1"],
        ),
        (
            "((f32[64]), f32[64], s32[]) async-start(a), calls=w",
            "async-done(s), calls=w",
            ["inner", "y"],
        ),
        ("((f32[64]), f32[64], s32[]) call-start(a), to_apply=w", "call-done(s)", ["inner", "y"]),
    ],
)
def test_async_work_keeps_its_memory_until_it_is_done(start, done, others):
    entry = f"{TWO}s = {start}\nb = f32[64] abs(p)\nd = f32[64] {done}\n" + USE.format("b, d")
    for effort in "01":
        assert Plan(module(entry, WRAPPED), "--effort", effort).summary["temp_bytes"] >= 3 * 256
    plan = apart(entry, WRAPPED)
    plan.check(0)
    for other in ["a", *others]:
        put(plan, "b", other)
        assert "is needed until 'd'" in plan.check(1)


LOOP = """
body { s = (f32[64], f32[64]) parameter(0)
  x = f32[64] get-tuple-element(s), index=0
  k = f32[64] get-tuple-element(s), index=1
  t = f32[64] reverse(k), dimensions={0}
  late = f32[64] abs(t)
  y = f32[64] add(x, late)
  ROOT r = (f32[64], f32[64]) tuple(y, k) }
cond { u = (f32[64], f32[64]) parameter(0)
  ROOT go = pred[] custom-call(), custom_call_target="go" }"""


@pytest.mark.parametrize(
    ("moved", "onto", "message"),
    [("late", "b", "after the body"), ("go", "b", "after the condition"), ("y", "t", "one place")],
)
def test_loop_state_survives_every_trip(moved, onto, message):
    entry = f"""{TWO}b = f32[64] abs(p)
      i = (f32[64], f32[64]) tuple(a, b)
      w = (f32[64], f32[64]) while(i), condition=cond, body=body
      g = f32[64] get-tuple-element(w), index=0\n"""
    plan = apart(entry + USE.format("g"), LOOP)
    plan.json["values"] = [
        v for v in plan.json["values"] if v["instruction"] not in ("s", "u", "w")
    ]
    put(plan, "y", "a")
    put(plan, "r", "i")
    plan.check(0)
    put(plan, moved, onto)
    assert message in plan.check(1)


def test_what_any_branch_overwrites_is_lost():
    branches = """t { tp = f32[64] parameter(0)  ROOT tr = f32[64] abs(tp) }
      f { fp = f32[64] parameter(0)  ft = f32[64] abs(fp)  ROOT fr = f32[64] abs(ft) }"""
    entry = TWO + "q = pred[] parameter(1)\n"
    entry += "r = f32[64] conditional(q, p, p), true_computation=t, false_computation=f\n"
    plan = apart(entry + USE.format("a, r"), branches)
    put(plan, "tr", "r")
    assert "one place" in plan.check(1)
    put(plan, "fr", "r")
    plan.check(0)
    put(plan, "ft", "a")
    assert "'ft' has overwritten it" in plan.check(1)


def test_an_update_must_be_in_place():
    entry = TWO + "c = s32[] constant(0)\nb = f32[64] dynamic-update-slice(a, p, c)\n"
    assert "in place" in apart(entry + USE.format("b")).check(1)


def test_a_chosen_reuse_must_follow_the_safe_rule():
    fused = """f { x = f32[64] parameter(0)  y = f32[64] parameter(1)
      n = f32[64] negate(x)
      k = f32[64] negate(y)
      z = f32[8] iota(), iota_dimension=0
      ROOT t = (f32[64], f32[8], f32[64]) tuple(k, z, n) }"""
    entry = TWO + "e = f32[64] abs(p)\n"
    entry += "b = (f32[64], f32[8], f32[64]) fusion(a, e), kind=kLoop, calls=f\n"
    plan = apart(entry + USE.format("b"), fused)
    put(plan, "b 0", "e")
    plan.check(0)
    put(plan, "b 0", "a")
    assert "not all written in one order" in plan.check(1)


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda p: put(p, "a", "p"), 1, "read-only"),
        (lambda p: put(p, "out", "a", 1024), 1, "outlives the run"),
        (lambda p: p.row("a").update(offset=4), 1, "not aligned"),
        (lambda p: p.row("a").update(offset=4096), 1, "outside its allocation"),
        (lambda p: p.row("a").update(offset=-64), 1, "outside its allocation"),
        (lambda p: p.row("a").update(offset=2**63 - 1), 1, "outside its allocation"),
        (lambda p: p.row("a").update(allocation=99), 1, "no allocation 99"),
        (lambda p: p.row("a").update(index=[0]), 1, "no such index"),
        (lambda p: p.allocation("a").update(memory_space=1), 1, "memory space"),
        (lambda p: p.allocation("p").update(size=1024), 1, "to itself"),
        (lambda p: p.json["values"].append(p.row("a")), 1, "listed twice"),
        (lambda p: p.json["schedule"]["main"].reverse(), 1, "scheduled before"),
        (lambda p: p.json["schedule"]["main"].pop(), 1, "leaves out 'out'"),
        (lambda p: p.json["schedule"]["main"].append("a"), 1, "twice"),
        (lambda p: p.json.update(summary={"working_bytes": 1}), 1, "summary.working_bytes"),
        (lambda p: p.json.update(version=2), 2, "version 2"),
        (lambda p: p.json.pop("values"), 2, "values"),
        (lambda p: p.row("a").update(size="256"), 2, "values[1]: size: Expected integer"),
        (lambda p: p.json.update(alignment=64.0), 2, "alignment: Expected integer, got real"),
        (lambda p: p.allocation("a").update(kind=None), 2, "kind: Expected string, got null"),
    ],
)
def test_a_damaged_plan_is_named(change, status, message):
    plan = apart(TWO + USE.format("a"))
    change(plan)
    assert message in plan.check(status)


def test_a_forwarded_row_must_name_the_real_place():
    plan = Plan(module(TWO + "b = f32[8,8] bitcast(a)\n" + USE.format("b")))
    put(plan, "b", "p")
    assert "listed away" in plan.check(1)


def test_a_donated_argument_must_become_its_output():
    plan = Plan(module(TWO, header=", input_output_alias={ {}: (0, {}, may-alias) }"))
    plan.check(0)
    plan.json["allocations"].append({"id": 7, "kind": "output", "size": 256})
    plan.row("a")["allocation"] = 7
    del plan.json["summary"]
    assert "donated" in plan.check(1)


DUMP = """BufferAssignment:
allocation 0: 0x55d0c8, size 256, parameter 0, shape |f32[64]| at ShapeIndex {}:
 value: <0 p @0> (size=256,offset=0): f32[64]{0}
allocation 1: size 4, output shape is |f32[]|, maybe-live-out:
 value: <2 out @0> (size=4,offset=0): f32[]
allocation 2: size 256, color 1, preallocated-temp:
 value: <1 a @1> (size=256,offset=0): f32[64]{0}
 reused by buffers of a different color:
  value: <1 a @0> (size=8,offset=0): f32[64]{0}

Total bytes used: 516 (516B)
"""


def test_plan_files_as_people_save_them(tmp_path):
    plan = Plan(module(TWO + USE.format("a")))
    (tmp_path / "m.hlo").write_text(plan.hlo)
    for text in (json.dumps(plan.json, indent=1, sort_keys=True), DUMP):
        (tmp_path / "p").write_bytes(("\ufeff\n" + text).replace("\n", "\r\n").encode())
        done = berth("check", tmp_path / "m.hlo", tmp_path / "p")
        assert done.stdout == "valid: 260 working bytes, 516 in all\n"
    assert ":2:" in berth("check", tmp_path / "m.hlo", "-", input='{\n"a": }', status=2).stderr
    assert "neither" in berth("check", tmp_path / "m.hlo", "-", input="Hello", status=2).stderr


def test_a_plan_of_the_first_format_version_opens(example):
    folder = example.parents[1] / "tests/data"
    berth("check", folder / "plan_v1.hlo", folder / "plan_v1.json")


def test_a_donated_argument_has_no_room_to_spare():
    entry = TWO + "out = f32[64] reverse(a), dimensions={0}"
    plan = apart(entry, header=", input_output_alias={ {}: (0, {}, may-alias) }")
    plan.check(0)
    plan.allocation("p")["size"] = plan.row("p")["size"] = 4096
    assert "of its own kind and size" in plan.check(1)


def test_sharing_is_not_forced_by_a_branch_that_has_ended():
    callees = """branch { x = f32[64] parameter(0)
      ROOT s = f32[1] slice(x), slice={[0:1]} }
    add { l = f32[] parameter(0)\nr = f32[] parameter(1)\nROOT sum = f32[] add(l, r) }
    fused { y = f32[64] parameter(0)
      z = f32[] constant(0)
      total = f32[] reduce(y, z), dimensions={0}, to_apply=add
      e = f32[64] exponential(y)
      ROOT t = (f32[], f32[64]) tuple(total, e) }"""
    entry = f"""{TWO}q = s32[] parameter(1)
      chosen = f32[1] conditional(q, a), branch_computations={{branch}}
      f = (f32[], f32[64]) fusion(a), kind=kInput, calls=fused\n"""
    plan = apart(entry + USE.format("f"), callees)
    plan.json["values"] = [row for row in plan.json["values"] if row["instruction"] != "chosen"]
    plan.check(0)
    put(plan, "f 1", "a")
    assert "is written over its operand 'a'" in plan.check(1)
