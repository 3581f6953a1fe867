"""Large synthetic HLO modules of awkward shapes.

python bench/shapes.py training 1000000 > module.hlo
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterator


def vector(k: int) -> str:
    return f"f32[{256 * (1 + k * 7919 % 13)}]{{0}}"


def unique(k: int) -> str:
    return f"f32[{16 * (1 + k * 611953 % 1000003)}]{{0}}"


ROW = vector(0)


def names(stem: str, count: int) -> list[str]:
    return [f"{stem}{k}" for k in range(count)]


def group(shapes: list[str]) -> str:
    return f"({', '.join(shapes)})"


def elements(stem: str, whole: str, shapes: list[str]) -> Iterator[str]:
    for k, shape in enumerate(shapes):
        yield f"  {stem}{k} = {shape} get-tuple-element({whole}), index={k}"


def condition(name: str, shape: str) -> str:
    return f"{name} {{\n  {name}.s = {shape} parameter(0)\n  {name}.go = pred[] constant(true)\n}}"


def call(name: str, shape: str, *operands: str) -> str:
    return f'  {name} = {shape} custom-call({", ".join(operands)}), custom_call_target="f"'


def root(shapes: list[str], operands: list[str]) -> str:
    return f"  ROOT out = {group(shapes)} tuple({', '.join(operands)})"


def chain(count: int) -> Iterator[str]:
    """Elementwise steps, each reading the two before it."""
    yield "ENTRY main {\n  v0 = f32[256]{0} parameter(0)\n  v1 = f32[256]{0} parameter(1)"
    for k in range(2, count):
        yield f"  v{k} = f32[256]{{0}} add(v{k - 1}, v{k - 2})"


def training(count: int) -> Iterator[str]:
    """A forward pass whose activations all wait for the backward pass, with many gradients."""
    layers = count * 10 // 21
    yield f"ENTRY main {{\n  a0 = {vector(0)} parameter(0)"
    for k in range(1, layers):
        yield call(f"a{k}", vector(k), f"a{k - 1}")
    yield call(f"g{layers}", vector(0), f"a{layers - 1}")
    for k in reversed(range(layers)):
        yield call(f"g{k}", vector(k), f"g{k + 1}", f"a{k}")
        if k % 10 == 0:
            yield call(f"w{k}", vector(k), f"g{k}")
    kept = range(0, layers, 10)
    yield root([vector(k) for k in kept], [f"w{k}" for k in kept])


def fan(count: int) -> Iterator[str]:
    """One value with very many users, all live at once."""
    yield f"ENTRY main {{\n  p = {vector(0)} parameter(0)\n  hub = {vector(0)} negate(p)"
    for k in range(count):
        yield call(f"v{k}", vector(k), "hub")
    yield call("out", "f32[]", *(f"v{k}" for k in range(count)))


def calls(count: int) -> Iterator[str]:
    """Very many small computations."""
    shape = vector(0)
    for k in range(count // 3):
        yield f"f{k} {{\n  x{k} = {shape} parameter(0)\n{call(f'y{k}', shape, f'x{k}')}\n}}"
    yield f"ENTRY main {{\n  v0 = {shape} parameter(0)"
    for k in range(count // 3):
        yield f"  v{k + 1} = {shape} call(v{k}), to_apply=f{k}"


def state(count: int) -> Iterator[str]:
    """One loop with a very wide state, all of which starts from one argument."""
    width, shape = count // 2, vector(0)
    whole = group([shape] * width)
    yield condition("cond", whole)
    yield f"body {{\n  s = {whole} parameter(0)"
    for k in range(width):
        yield f"  x{k} = {shape} get-tuple-element(s), index={k}\n  y{k} = {shape} negate(x{k})"
    yield root([shape] * width, [f"y{k}" for k in range(width)])
    yield f"}}\nENTRY main {{\n  p = {shape} parameter(0)"
    yield f"  t = {whole} tuple({', '.join(['p'] * width)})"
    yield f"  w = {whole} while(t), condition=cond, body=body"


def rotation(count: int) -> Iterator[str]:
    """A loop that moves each element of a wide state to the next place."""
    width = count // 2
    whole = group([ROW] * width)
    yield condition("cond", whole)
    yield f"body {{\n  s = {whole} parameter(0)"
    yield from elements("x", "s", [ROW] * width)
    yield root([ROW] * width, [f"x{(k + 1) % width}" for k in range(width)])
    yield "}\nENTRY main {"
    yield from (call(f"p{k}", ROW) for k in range(width))
    yield f"  t = {whole} tuple({', '.join(names('p', width))})"
    yield f"  w = {whole} while(t), condition=cond, body=body"


def loops(count: int) -> Iterator[str]:
    """Very many small loops, each starting from the last one's result."""
    for k in range(count // 5):
        yield condition(f"cond{k}", ROW)
        yield f"body{k} {{\n  x{k} = {ROW} parameter(0)\n{call(f'y{k}', ROW, f'x{k}')}\n}}"
    yield f"ENTRY main {{\n  v0 = {ROW} parameter(0)"
    for k in range(count // 5):
        yield f"  v{k + 1} = {ROW} while(v{k}), condition=cond{k}, body=body{k}"


def nest(count: int) -> Iterator[str]:
    """Loops 200 deep, with the steps spread over the levels."""
    depth = min(200, count // 10)
    length = count // depth
    for level in range(depth):
        if level:
            yield condition(f"cond{level}", ROW)
        yield "ENTRY main {" if level == depth - 1 else f"body{level} {{"
        yield f"  v{level}.0 = {ROW} parameter(0)"
        for k in range(1, length):
            name, last = f"v{level}.{k}", f"v{level}.{k - 1}"
            if level and k == length // 2:
                yield f"  {name} = {ROW} while({last}), condition=cond{level}, body=body{level - 1}"
            else:
                yield call(name, ROW, last, f"v{level}.{k // 2}")
        if level < depth - 1:
            yield "}"


def branches(count: int) -> Iterator[str]:
    """One conditional with very many branches."""
    width = count // 3
    for k in range(width):
        yield f"b{k} {{\n  x{k} = {ROW} parameter(0)\n{call(f'y{k}', vector(k), f'x{k}')}"
        yield f"{call(f'z{k}', ROW, f'y{k}')}\n}}"
    yield f"ENTRY main {{\n  i = s32[] parameter(0)\n{call('v', ROW)}"
    yield (
        f"  c = {ROW} conditional(i, {', '.join(['v'] * width)}),"
        f" branch_computations={{{', '.join(names('b', width))}}}"
    )


def choices(count: int) -> Iterator[str]:
    """Very many conditionals in a row, one side of which hands its operand on."""
    for k in range(count // 4):
        yield f"yes{k} {{\n  x{k} = {ROW} parameter(0)\n  y{k} = {ROW} negate(x{k})\n}}"
        yield f"no{k} {{\n  z{k} = {ROW} parameter(0)\n}}"
    yield f"ENTRY main {{\n  v0 = {ROW} parameter(0)\n  go = pred[] parameter(1)"
    for k in range(count // 4):
        yield (
            f"  v{k + 1} = {ROW} conditional(go, v{k}, v{k}),"
            f" true_computation=yes{k}, false_computation=no{k}"
        )


def clones(count: int) -> Iterator[str]:
    """One computation with very many callers."""
    yield f"f {{\n  x = {ROW} parameter(0)\n{call('y', ROW, 'x')}\n}}"
    yield f"ENTRY main {{\n  v0 = {ROW} parameter(0)"
    for k in range(count // 3):
        yield f"  v{k + 1} = {ROW} call(v{k}), to_apply=f"


def update(name: str, operand: str) -> str:
    return f"  {name} = {ROW} dynamic-update-slice({operand}, u, i)"


UPDATED = f"ENTRY main {{\n  u = f32[4] parameter(0)\n  i = s32[] parameter(1)\n{call('v0', ROW)}"


def updates(count: int) -> Iterator[str]:
    """A chain of updates in place, each version of which is read after the next update."""
    yield UPDATED + "\n" + call("r0", ROW)
    for k in range(count // 2):
        yield update(f"v{k + 1}", f"v{k}")
        yield call(f"r{k + 1}", ROW, f"r{k}", f"v{k + k % 2}")


def forks(count: int) -> Iterator[str]:
    """Very many updates in place of one value, so that all but one need a copy."""
    yield UPDATED
    yield from (update(f"w{k}", "v0") for k in range(count))
    yield call("out", ROW, *names("w", count))


def donations(count: int) -> Iterator[str]:
    """Very many donated arguments, each of its own size."""
    width = count // 3
    pairs = ", ".join(f"{{{k}}}: ({k}, {{}}, may-alias)" for k in range(width))
    yield f", input_output_alias={{ {pairs} }}\nENTRY main {{"
    yield from (f"  p{k} = {unique(k)} parameter({k})" for k in range(width))
    for k in range(width):
        yield call(f"t{k}", unique(width + k), f"p{k}", f"t{k - 1}" if k else "p0")
    yield from (call(f"y{k}", unique(k), f"t{k}") for k in range(width))
    yield root([unique(k) for k in range(width)], names("y", width))


def outputs(count: int) -> Iterator[str]:
    """Very many outputs of different sizes, written after temporaries that fit in them."""
    width = count // 2
    yield f"ENTRY main {{\n  t0 = {ROW} parameter(0)"
    for k in range(1, width):
        yield call(f"t{k}", unique(width + k), f"t{k - 1}", f"t{k // 2}")
    yield from (call(f"y{k}", unique(k), f"t{width - 1}") for k in range(width))
    yield root([unique(k) for k in range(width)], names("y", width))


def tangle(count: int) -> Iterator[str]:
    """Values of all different sizes, read from near and far."""
    dice = random.Random(0)
    yield f"ENTRY main {{\n  v0 = {ROW} parameter(0)"
    for k in range(1, count):
        far = k - int(k ** dice.random())
        yield call(f"v{k}", unique(k), f"v{k - 1}", f"v{far}")


def strands(count: int) -> Iterator[str]:
    """Very many independent chains, interleaved in the worst order."""
    width = count // 4
    yield f"ENTRY main {{\n  p = {ROW} parameter(0)"
    yield from (
        f"  a{k} = f32[256,{2 + k % 61}] broadcast(p), dimensions={{0}}" for k in range(width)
    )
    yield from (f"  b{k} = f32[256,{2 + k % 61}] tanh(a{k})" for k in range(width))
    yield from (call(f"c{k}", ROW, f"b{k}") for k in range(width))
    yield from (f"  s{k} = {ROW} add(c{k}, {f's{k - 1}' if k else 'p'})" for k in range(width))


def network(count: int) -> Iterator[str]:
    """A training step of products with weights and source lines, which can be recomputed."""
    layers, rows, square = count // 6, "f32[512,64]{1,0}", "f32[64,64]{1,0}"

    def dot(name: str, shape: str, operands: str, side: int, line: int) -> str:
        return (
            f"  {name} = {shape} dot({operands}), lhs_contracting_dims={{{side}}},"
            f' rhs_contracting_dims={{0}}, metadata={{op_name="jit(f)/{name}/dot_general"'
            f' source_file="model.py" source_line={line + 1}}}'
        )

    yield f"ENTRY main {{\n  a0 = {rows} parameter(0)"
    yield from (f"  w{k} = {square} parameter({k + 1})" for k in range(layers))
    for k in range(layers):
        yield dot(f"z{k}", rows, f"a{k}, w{k}", 1, k)
        yield f"  a{k + 1} = {rows} tanh(z{k})"
    yield f"  g{layers} = {rows} negate(a{layers})"
    for k in reversed(range(layers)):
        yield f"  h{k} = {rows} multiply(g{k + 1}, a{k + 1})"
        yield dot(f"d{k}", square, f"a{k}, h{k}", 0, layers + k)
        yield dot(f"g{k}", rows, f"h{k}, w{k}", 1, k)
    yield root([square] * layers, names("d", layers))


def results(count: int) -> Iterator[str]:
    """One step with very many operands and as many results."""
    width = count // 2
    shapes = [vector(k) for k in range(width)]
    yield "ENTRY main {"
    yield from (call(f"p{k}", shapes[k]) for k in range(width))
    yield call("t", group(shapes), *names("p", width))
    yield from elements("x", "t", shapes)
    yield call("out", ROW, *names("x", width))


def wide_fusion(count: int) -> Iterator[str]:
    """One elementwise fusion with very many operands and as many results."""
    width = count // 4
    yield "fused {"
    for k in range(width):
        yield f"  a{k} = {ROW} parameter({k})\n  b{k} = {ROW} negate(a{k})"
    yield root([ROW] * width, names("b", width))
    yield "}\nENTRY main {"
    yield from (call(f"p{k}", ROW) for k in range(width))
    operands = ", ".join(names("p", width))
    yield f"  t = {group([ROW] * width)} fusion({operands}), kind=kLoop, calls=fused"
    yield from elements("x", "t", [ROW] * width)
    yield call("last", ROW, *names("x", width))


def long_fusion(count: int) -> Iterator[str]:
    """One fusion that sums very many operands and writes the sum into another, in place."""
    width = count // 3
    yield f"fused {{\n  s0 = {ROW} parameter(0)"
    for k in range(1, width):
        yield f"  a{k} = {ROW} parameter({k})\n  s{k} = {ROW} add(s{k - 1}, a{k})"
    yield f"  i = s32[] constant(0)\n  o = {ROW} dynamic-update-slice(s0, s{width - 1}, i)"
    yield "}\nENTRY main {"
    yield from (call(f"p{k}", ROW) for k in range(width))
    yield f"  t = {ROW} fusion({', '.join(names('p', width))}), kind=kLoop, calls=fused"


def views(count: int) -> Iterator[str]:
    """One value handed on through very many bitcasts and tuples, and read from each."""
    yield f"ENTRY main {{\n{call('v0', ROW)}\n{call('r0', ROW)}"
    for k in range(count // 4):
        yield f"  b{k} = {ROW} bitcast(v{k})\n  t{k} = ({ROW}) tuple(b{k})"
        yield f"  v{k + 1} = {ROW} get-tuple-element(t{k}), index=0"
        yield f"  r{k + 1} = {ROW} add(r{k}, v{k + 1})"


def transfers(count: int) -> Iterator[str]:
    """Very many asynchronous copies in flight at once."""
    width = count // 3
    yield "ENTRY main {"
    for k in range(width):
        yield call(f"v{k}", vector(k))
        yield f"  s{k} = ({vector(k)}, {vector(k)}, u32[]) copy-start(v{k})"
    yield from (f"  d{k} = {vector(k)} copy-done(s{k})" for k in range(width))
    yield call("out", ROW, *names("d", width))


def effects(count: int) -> Iterator[str]:
    """Very many side effects, and a step with a control edge from each."""
    yield "ENTRY main {"
    for k in range(count):
        yield call(f"v{k}", vector(k), *[f"v{k // 2}"][:k]) + ", custom_call_has_side_effect=true"
    yield call("out", ROW) + f", control-predecessors={{{', '.join(names('v', count))}}}"


def tasks(count: int) -> Iterator[str]:
    """Very many asynchronous computations at once."""
    width = count // 5
    for k in range(width):
        yield f"f{k} {{\n  x{k} = {ROW} parameter(0)\n{call(f'y{k}', ROW, f'x{k}')}\n}}"
    yield "ENTRY main {"
    for k in range(width):
        yield call(f"v{k}", ROW)
        yield f"  s{k} = (({ROW}), {ROW}, u32[]) async-start(v{k}), calls=f{k}"
    yield from (f"  d{k} = {ROW} async-done(s{k})" for k in range(width))
    yield call("out", ROW, *names("d", width))


def tuples(count: int) -> Iterator[str]:
    """Values wrapped in tuples 60 deep, and unwrapped again."""
    depth = min(60, count // 3)
    wrapped = [f"{'(' * level}{ROW}{')' * level}" for level in range(depth + 1)]
    yield f"ENTRY main {{\n  v0.0 = {ROW} parameter(0)"
    for k in range(1 + count // (depth + 2) ** 2):
        for level in range(1, depth + 1):
            yield f"  v{k}.{level} = {wrapped[level]} tuple(v{k}.{level - 1})"
        last = f"v{k}.{depth}"
        for level in reversed(range(depth)):
            yield f"  u{k}.{level} = {wrapped[level]} get-tuple-element({last}), index=0"
            last = f"u{k}.{level}"
        yield call(f"v{k + 1}.0", ROW, last)


def spaces(count: int) -> Iterator[str]:
    """Very many memory spaces."""
    yield f"ENTRY main {{\n  v0 = {ROW} parameter(0)"
    for k in range(1, count):
        yield call(f"v{k}", f"{vector(k)[:-1]}:S({2 + k // 4})}}", f"v{k - 1}")


def frames(count: int) -> Iterator[str]:
    """Very many reductions, each with its own reducer, source file and ever deeper stack frame."""
    rows = range(1, count // 4 + 1)
    yield "FileNames"
    yield from (f'{k} "layer{k}.py"' for k in rows)
    yield 'FunctionNames\n1 "f"\nFileLocations'
    yield from (f"{k} {{file_name_id={k} function_name_id=1 line={k} column=1}}" for k in rows)
    yield "StackFrames"
    yield from (f"{k} {{file_location_id={k} parent_frame_id={k}}}" for k in rows)
    for k in rows:
        yield f"sum{k} {{\n  a{k} = f32[] parameter(0)\n  b{k} = f32[] parameter(1)"
        yield f"  c{k} = f32[] add(a{k}, b{k})\n}}"
    yield "ENTRY main {\n  p = f32[256,4] parameter(0)\n  z = f32[] constant(0)"
    for k in rows:
        yield (
            f"  v{k} = {ROW} reduce(p, z), dimensions={{1}}, to_apply=sum{k},"
            f" metadata={{stack_frame_id={k}}}"
        )
    yield call("out", ROW, *(f"v{k}" for k in rows))


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    shape.__name__: shape
    for shape in (
        *(chain, training, network, tangle, strands, fan, results, outputs, donations, views),
        *(calls, clones, state, rotation, loops, nest, branches, choices),
        *(updates, forks, wide_fusion, long_fusion, transfers, effects),
        *(tasks, tuples, spaces, frames),
    )
}


def text(shape: str, count: int) -> str:
    """A shape that begins with a comma goes on with the module's attributes."""
    lines = "\n".join(SHAPES[shape](count))
    return f"HloModule {shape}, is_scheduled=true{'' if lines[0] == ',' else chr(10)}{lines}\n}}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Print a large synthetic HLO module.")
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("count", type=int, help="instructions, roughly")
    arguments = parser.parse_args()
    sys.stdout.write(text(arguments.shape, arguments.count))


if __name__ == "__main__":
    main()
