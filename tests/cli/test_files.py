"""Files as people have them: of the wrong kind, cut short, or saved another way."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest
from conftest import berth
from plans import Plan

HLO = """HloModule m, is_scheduled=true, entry_computation_layout={(f32[64]{0})->f32[]}

%sum (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0), metadata={op_name="sum"}
  %b = f32[] parameter(1)
  ROOT %c = f32[] add(%a, %b)
}

ENTRY %main (p: f32[64]) -> f32[] {
  %p = f32[64]{0} parameter(0)
  %zero = f32[] constant(0)
  ROOT %out = f32[] reduce(%p, %zero), dimensions={0}, to_apply=%sum
}"""
DUMP = """BufferAssignment:
allocation 0: size 256, parameter 0, shape |f32[64]| at ShapeIndex {}:
 value: <0 p @0> (size=256,offset=0): f32[64]{0}
 reused by buffers of a different color:
  value: <0 p @0> (size=8,offset=0): f32[64]{0}
allocation 1: size 4, constant:
 value: <1 zero @0> (size=4,offset=0): f32[]
allocation 2: size 4, output shape is |f32[]|, maybe-live-out:
 value: <2 out @0> (size=4,offset=0):"""
CSV = "id,lower,upper,size\na,0,1,8\n"

# Every place where a command reads a file.
READERS = {
    "plan": ("plan", "given"),
    "explain": ("explain", "given"),
    "diff": ("diff", "given", "m.hlo"),
    "module to check": ("check", "given", "dump.txt"),
    "plan to check": ("check", "m.hlo", "given"),
    "pack": ("pack", "given"),
    "packing to check": ("check", "given"),
}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "m.hlo").write_text(HLO)
    (tmp_path / "dump.txt").write_text(DUMP)

    def run(reader, content, status=2):
        (tmp_path / "given").write_bytes(content.encode() if isinstance(content, str) else content)
        done = berth(*READERS[reader], cwd=tmp_path, status=status, errors="replace")
        return done.stdout + done.stderr

    return run


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, HLO)
    return content.getvalue()


FOREIGN = [
    (gzip.compress(HLO.encode()), "a gzip file; unpack it"),
    (bz2.compress(HLO.encode()), "compressed file; unpack it"),
    (lzma.compress(HLO.encode()), "compressed file; unpack it"),
    (zipped("m.hlo"), "an archive"),
    (zipped("[Content_Types].xml"), "a workbook"),
    (HLO.encode("utf-16"), "save it as UTF-8"),
    (b"ML\xefR\rStableHLO_v1.15.0\0\1", "MLIR bytecode; for HLO text"),
    (b"\n\x05jit_f\x12\x06main.3\x1a\xcd\x02", "a binary proto; for HLO text"),
    ("module @jit_f attributes {} {}", "MLIR text; for HLO text"),
    ("\ufeff// RUN: opt\r\nmodule {\r\n  func.func @main() {}\r\n}", "MLIR text; for HLO text"),
    ('#loc1 = loc("x")\nmodule @jit_f {}', "MLIR text; for HLO text"),
    ('# proto-message: HloProto\nhlo_module {\n  name: "f"\n}', "a text proto; for HLO text"),
    ('name: "jit_f"\nentry_computation_name: "main"\n', "a text proto; for HLO text"),
    ("{ lambda ; a:f32[4]. let b = sin a in (b,) }", "a jaxpr; for HLO text"),
    ("digraph G {\nrankdir = TB;\n}", "a graph"),
    ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("HloLiveRange (max 3):\n", "after_optimizations.txt beside it"),
    (f"```csv\n{CSV}```\n", "a Markdown code block"),
    ('```json\n{"format": "berth-plan"}\n```\n', "a Markdown code block"),
    ('// The budget.\n{"format": "berth-plan"}', "remove the comment"),
    ('/* The\nbudget. */ {"format": "berth-plan"}', "remove the comment"),
]


@pytest.mark.parametrize(("content", "message"), FOREIGN, ids=range(len(FOREIGN)))
def test_every_reader_says_what_a_foreign_file_is(read, content, message):
    for reader in READERS:
        assert message in read(reader, content), reader


def test_a_file_given_in_the_wrong_place_is_sent_to_the_right_one(read):
    for reader in ("plan to check", "pack", "packing to check"):
        assert "this is an HLO module" in read(reader, HLO)
    for reader in ("plan", "diff", "module to check", "pack"):
        assert "this is XLA's buffer assignment" in read(reader, DUMP)
    for reader in ("plan", "explain", "plan to check"):
        assert "'berth pack'" in read(reader, CSV)
    for reader in ("plan", "module to check", "pack"):
        assert "this is JSON" in read(reader, '{"format": "berth-plan"}')


def test_a_fault_in_a_file_of_the_right_kind_keeps_its_message(read):
    text = "// From stablehlo.add\n" + HLO.replace("add(%a", "add(%z")
    assert "given:7:24: error: 'z' is not an instruction defined above\n" in read("plan", text)
    assert "size 'x'" in read("pack", "# Sizes\n" + CSV.replace("8", "x"))


def test_a_module_that_is_cut_anywhere_says_so(read):
    for size in range(len(HLO)):
        assert "cut short" in read("plan", HLO[:size]), size


def test_a_plan_that_is_cut_anywhere_says_so(read):
    plan = berth("plan", "-", "--json", "-", input=HLO).stdout.rstrip()
    for size in range(1, len(plan), 7):
        assert "cut short" in read("plan to check", plan[:size]), size
    for size in range(DUMP.index("size"), len(DUMP)):
        assert "cut short" in read("plan to check", DUMP[:size], None), size


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\n\r\n"])
def test_line_ends_and_a_byte_order_mark_change_no_result(read, ending):
    plan = berth("plan", "-", "--json", "-", input=HLO).stdout
    explanation = berth("explain", "-", "--json", input=HLO).stdout
    for reader, text in [
        ("plan", HLO),
        ("plan to check", plan),
        ("plan to check", DUMP),
        ("diff", plan),
        ("diff", explanation),
        ("pack", CSV),
    ]:
        assert read(reader, "\ufeff" + f"\n{text}\n".replace("\n", ending), 0) == read(
            reader, text, 0
        )


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_errors_count_every_kind_of_line_end(read, ending):
    for reader, text, place in [
        ("plan", HLO.replace("%zero)", "%one)"), "12:33"),
        ("plan to check", DUMP.replace("4, constant", "x"), "6:20"),
        ("plan to check", '{\n"a":\n }', "3:2"),
        ("pack", CSV + "b,0,1,x\n", "3:7"),
    ]:
        assert f"given:{place}: " in read(reader, text.replace("\n", ending))


@pytest.mark.parametrize(
    ("stray", "name"), [("\0", "zero byte"), ("\x1b[1m", "colour code"), ("\xa0", "no-break space")]
)
def test_a_stray_character_hides_no_line_of_a_dump(read, stray, name):
    message = read("plan to check", DUMP.replace("allocation 1", stray + "allocation 1"))
    assert message.startswith("given:6:1: ") and name in message


def test_hand_written_text_needs_no_entry_mark():
    text = HLO.replace("ENTRY ", "").replace(", entry_computation_layout", ", note")
    assert Plan(text).order() == ["p", "zero", "out"]
