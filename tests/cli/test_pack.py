"""berth pack, and berth check on a solved CSV."""

import csv
import io
import os
import pty
import random
import signal
import subprocess

import pytest
from conftest import BERTH, berth, shared_files

CLEAN = "id,lower,upper,size\na,0,3,4096\nb,1,5,1024\nc,3,9,2048\n"


def pack(text, *options, status=0):
    return berth("pack", "-", "--output", "-", *options, input=text, status=status)


def rows(text, *options):
    return list(csv.DictReader(io.StringIO(pack(text, *options).stdout, newline="")))


def offsets(text, *options):
    return {row["id"]: int(row["offset"]) for row in rows(text, *options)}


def hard_problem():
    """Rows that fill a strip, with alignments that put the lower bound out of reach."""
    rng, lines = random.Random(1), ["id,lower,upper,size,alignment"]
    for _ in range(20):
        size, time = rng.randint(50, 500), 0
        while time < 500:
            end = min(time + rng.randint(5, 80), 500)
            lines.append(f"{len(lines)},{time},{end},{size},{rng.randint(1, 40)}")
            time = end
    return "\n".join(lines)


def test_the_summary_gives_the_verdict_and_both_bounds():
    done = berth("pack", "-", input=CLEAN)
    assert done.stdout == "optimal: height 5120, lower bound 5120\n"


def test_minimalloc_flags_and_output_columns(tmp_path):
    problem, solved = tmp_path / "in.csv", tmp_path / "out.csv"
    problem.write_text(
        "size,buffer,begin,end,note,gaps,hint,alignment\n"
        "4,a,0,9,x,6-7 2-4@1:3,-5,2\n3,b,6,7,y,,0,1\n"
    )
    flags = ["--capacity=8", "--timeout=10s", "--minimize_capacity", "--validate=true"]
    done = berth("pack", f"--input={problem}", f"--output={solved}", *flags)
    assert "Validation PASS, height 4" in done.stderr
    assert solved.read_text() == (
        "id,lower,upper,size,alignment,hint,gaps,offset\n"
        "a,0,10,4,2,-1,2-5@1:3 6-8,0\nb,6,8,3,1,0,,0\n"
    )
    assert berth("check", solved).stdout == "valid: 2 buffers, height 4\n"


def test_columns_that_say_nothing_are_dropped():
    done = pack("id,lower,upper,size,alignment,hint,gaps,offset,wall\na,0,1,4,1,-1,,,\n")
    assert done.stdout == "id,lower,upper,size,offset\na,0,1,4,0\n"


def test_empty_lifetimes_and_zero_sizes_take_no_room():
    text = "id,lower,upper,size\nempty,2,2,99\nzero,0,5,0\nreal,0,5,8\n"
    assert offsets(text, "--capacity", "8") == {"empty": 0, "zero": 0, "real": 0}
    assert offsets("id,lower,upper,size\nempty,2,2,99\n", "--capacity", "0") == {"empty": 0}
    assert offsets("id,lower,upper,size\n") == {}


def test_pins_hints_walls_and_colocations_are_honoured():
    assert offsets("id,lower,upper,size,offset\na,0,2,4,2\nb,0,2,2,\n") == {"a": 2, "b": 0}
    assert offsets("id,lower,upper,size,hint\na,0,9,4,2\nb,0,2,2,0\n") == {"a": 2, "b": 0}
    walled = "id,lower,upper,size,wall\na,0,1,4,3\nb,0,1,3,\n"
    assert offsets(walled) == {"a": 3, "b": 0}
    assert [row["wall"] for row in rows(walled)] == ["3", ""]
    shared = "id,lower,upper,size,colocation,offset\na,0,2,4,x,6\nb,1,3,2,x,\nc,0,3,6,,\n"
    assert offsets(shared) == {"a": 6, "b": 6, "c": 0}
    assert [row["colocation"] for row in rows(shared)] == ["x", "x", ""]


def test_omnimalloc_files():
    text = "# pool_offset=64\r\nid,lower,upper,size,offset,kind\r\n"
    text += '"a,1",0,2,4,4,WORKSPACE\r\nb,0,2,4,,\r\n'
    assert offsets(text) == {"a,1": 4, "b": 0}


BUFFER_INFO = (
    "buffer_id,buffer_name,offset,size,definition_time,end_time,num_uses,use_times,use_names\n"
    '0,"<0 a @0>",0,64,0,2,1,"2","b, operand 0"\n1,"<1 b{} @0>",0,32,2,3,0,"",""\n'
)


def test_xla_buffer_info_has_inclusive_ends_and_no_pins():
    assert pack(BUFFER_INFO).stdout == "id,lower,upper,size,offset\n0,0,3,64,0\n1,2,4,32,64\n"
    assert "which allocation" in berth("check", "-", input=BUFFER_INFO, status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,,\n",
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "sep=;\nBuffers, by size\n\n" + CLEAN.replace(",", ";").replace("4096", "4096,0"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("id,lower,upper,size", '"ID","Lower","UPPER","Size"'),
        CLEAN.replace("4096", "4.096E+03").replace("1024", '"1024.00"'),
    ],
)
def test_files_as_people_save_them(text):
    assert pack(text).stdout == pack(CLEAN).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("a,0,1,4\n", "there is no header"),
        ("id,lower,upper\n", "1:1: error: there is no 'size' column"),
        ("id,lower,start,upper,size\n", "1:10: error: column 'start' repeats"),
        (CLEAN + "d,1,2\n", "5:1: error: the header has 4 columns, but this row has 3"),
        (CLEAN + "d,1,2,1,024\n", "this row has 5"),
        (CLEAN + "d,1,2,4KiB\n", "5:7: error: size '4KiB' is not a plain whole number"),
        (CLEAN + "d,1,2,1.000\n", "thousands separator"),
        (CLEAN + "d,1,2,1.05E+06\n", "may have been rounded"),
        (CLEAN + "d,1,2,9223372036854775808\n", "does not fit in 64 bits"),
        (CLEAN + "d,1,2,9223372036854775807\n", "5:1: error: buffer 'd' brings the sizes"),
        (CLEAN + "d,3:0:7,4:1:7,1\n", "vector clock"),
        (CLEAN + "\nd,5,2,1\n", "6:1: error: buffer 'd' ends at 2 but starts at 5"),
        (CLEAN + "d,1,2,-1\n", "negative size"),
        (CLEAN + '"d,1,2,1\n', "quote is not closed"),
        (CLEAN + "Total,4,17,7168\n", "sums the others"),
        (CLEAN.encode("utf-16-le").decode(), "save it as CSV in UTF-8"),
        ("id,lower,end,size\na,0,9223372036854775807,1\n", "does not fit in 64 bits"),
        ("id,lower,upper,size,alignment\na,0,1,4,0\n", "alignment 0"),
        ("id,lower,upper,size,offset\na,0,1,4,-1\n", "leave the cell empty"),
        ("id,lower,upper,size,gaps\na,0,9,4,2\n", "gap '2' is not of the form"),
        ("id,lower,upper,size,gaps\na,0,9,4,2-5 4-6\n", "before the one ahead of it ends"),
        ("id,lower,upper,size,gaps\na,0,9,4,2-5@1:5\n", "not a range of its 4 bytes"),
        ("id,lower,upper,size,gaps,colocation\na,0,9,4,2-5@1:3,x\nb,0,9,1,,x\n", "begin at 0"),
    ],
)
def test_bad_input_is_named(text, message):
    assert message in pack(text, status=2).stderr


def test_damaged_files_never_crash():
    rng = random.Random(2)
    text = 'id,lower,end,size,alignment,gaps,offset,colocation,wall\n"a",0,9,4,2,2-4@1:3,,,5\n'
    text += "b,1,3,2,1,,8,x,\nc,4,6,3,1,5-5,,x,\n"
    for _ in range(100):
        damaged = list(text)
        for _ in range(2):
            damaged[rng.randrange(55, len(text))] = rng.choice([*'",\n-@:.e 09', "9" * 18, ""])
        done = pack("".join(damaged), status=None)
        assert "internal" not in done.stderr
        if done.returncode == 0:
            berth("check", "-", input=done.stdout)


def test_ids_stay_text_and_survive_a_round_trip():
    names = ["=1+1", "@x", "-x", "+x", "''=y", "-7", "'q", 'say "hi", twice', " wide ", "a\nb"]
    source = io.StringIO()
    table = [["id", "lower", "upper", "size"], *([name, 0, 1, 1] for name in names)]
    csv.writer(source, quoting=csv.QUOTE_ALL).writerows(table)
    written = [row["id"] for row in rows(source.getvalue())]
    assert written == ["'" + name for name in names[:4]] + names[4:]
    solved = pack(source.getvalue()).stdout
    assert pack(solved).stdout == solved


@pytest.mark.parametrize(
    ("text", "capacity", "reason"),
    [
        (CLEAN, 5119, "buffers 'a' and 'b' are live together and need 5120 bytes"),
        (CLEAN, 0, "buffer 'a' alone needs 4096 bytes"),
        ("id,lower,upper,size,wall\na,0,1,2,3\nb,0,1,2,\n", 4, "needs at least 5 bytes"),
        ("id,lower,upper,size,offset\na,0,2,4,0\nb,1,2,4,2\n", 99, "'b' at offset 2 overlaps 'a'"),
    ],
)
def test_cannot_fit_says_why_and_writes_nothing(text, capacity, reason, tmp_path):
    done = berth(
        "pack", "-", "--capacity", capacity, "--output", tmp_path / "o", input=text, status=1
    )
    assert done.stdout.startswith("cannot fit: ") and reason in done.stdout
    assert not list(tmp_path.iterdir())


def test_undecided_still_writes_the_best_placement():
    bound = int(pack(hard_problem(), "--effort", "0").stderr.split("bound ")[1].split()[0])
    done = pack(hard_problem(), "--capacity", bound, "--effort", "0", status=3)
    assert done.stderr.startswith("undecided: best height")
    berth("check", "-", input=done.stdout)


def test_ctrl_c_keeps_the_best_so_far_and_a_terminal_shows_progress(tmp_path):
    problem, solved = tmp_path / "in.csv", tmp_path / "out.csv"
    problem.write_text(hard_problem())
    screen, terminal = pty.openpty()
    command = [BERTH, "pack", problem, "--time-limit", "5min", "--threads", "1", "--output", solved]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True) as running:
        os.close(terminal)
        shown = os.read(screen, 200)
        running.send_signal(signal.SIGINT)
        assert running.communicate()[0].startswith("fits: height")
    os.close(screen)
    assert running.returncode == -signal.SIGINT and b"above the bound" in shown
    berth("check", solved)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a problem"),
        (["-", "--input", "b.csv"], "is a second"),
        (["-", "--output", "/no/such/folder/out.csv"], "cannot write"),
        (["-", "--output", "/dev/full"], "cannot write"),
        (["-", "--validate=maybe"], "--validate takes"),
        (["-", "--heap", "lazy-best-fit"], "cannot honour pinned offsets"),
    ],
)
def test_bad_usage(arguments, message):
    pinned = "id,lower,upper,size,offset\na,0,1,4,4\n"
    assert message in berth("pack", *arguments, input=pinned, status=2).stderr


@pytest.mark.parametrize(
    ("row", "status", "message"),
    [
        ("b,1,3,4,1,,,3,", 1, "'b' at offset 3 overlaps 'a' at offset 0 at time 1"),
        ("b,1,3,4,8,,,4,", 1, "not aligned to 8"),
        ("b,1,3,4,1,,,4,6", 1, "straddles the wall at 6"),
        ("b,5,6,4,1,,x,4,", 1, "colocated with 'a'"),
        ("b,1,3,4,1,,,-4,", 1, "outside the address space"),
        ("b,1,3,4,1,,,,", 2, "offset '' is empty"),
        ("b,1,3,4,1,1-2@2:4,,2,", 0, ""),
    ],
)
def test_check(row, status, message):
    text = f"id,lower,upper,size,alignment,gaps,colocation,offset,wall\na,0,2,4,1,,x,0,\n{row}\n"
    assert message in berth("check", "-", input=text, status=status).stderr


def optimum(problem, tool, tmp_path, *options):
    berth("pack", problem, "--output", tmp_path / "solved.csv", *options)
    return tool("check_packing").check(tmp_path / "solved.csv", problem)


@pytest.mark.parametrize("problem", shared_files("intervals/[lx]*/*.csv"))
def test_real_problems_are_solved_at_the_default_effort(problem, tool, tmp_path):
    height, load = optimum(problem, tool, tmp_path)
    assert height == load


@pytest.mark.parametrize("problem", shared_files("intervals/challenging/*.csv"))
def test_challenging_problems_are_solved(problem, tool, tmp_path):
    height, load = optimum(problem, tool, tmp_path, "--effort", "2")
    assert height == load
