"""A 16-lane vector type for numba, of float32 or float64. LLVM splits it to fit any processor.

Loads and stores have no bounds check: they are for arrays from `aligned`, with rows padded to a multiple of LANES.
Where a vector meets a scalar or a vector of the other precision, the first vector sets the type.
"""

import math
import operator
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import DTypeLike

from lesionflow.arrays import Array

LANES = 16
CACHE_LINE = 64
LOG2_E = 1 / math.log(2)
_FIRST = ir.IntType(32)(0)
Emit = Callable[..., Any]


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector[{dtype}]")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _integers(values: Iterable[int], bits: int = 32) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(bits), LANES), list(values))


def _convert(context: Any, builder: Any, value: Any, source: Any, vector: Vector) -> Any:
    """A scalar or a vector, as the type `vector`."""
    target = context.get_value_type(vector)
    if source == vector:
        return value
    if isinstance(source, Vector):
        return (builder.fpext if vector.dtype == types.float64 else builder.fptrunc)(value, target)
    first = builder.insert_element(target(None), context.cast(builder, value, source, vector.dtype), _FIRST)
    return builder.shuffle_vector(first, first, _integers([0] * LANES))


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array, index = signature.args[:2]
    parts = zip(cgutils.unpack_tuple(builder, args[1]), index, strict=True) if array.ndim > 1 else [(args[1], index)]
    at = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    item = cgutils.get_item_pointer(context, builder, array, context.make_array(array)(context, builder, args[0]), at)
    return builder.bitcast(item, context.get_value_type(Vector(array.dtype)).as_pointer())


def _builtin(definition: Emit) -> Emit:
    """numba's `intrinsic`, typed for the callers: they leave out the typing context."""
    return intrinsic(definition)  # type: ignore[no-any-return]


@_builtin
def load(_: Any, array: Any, index: Any) -> Any:
    """The LANES entries from array[index] on."""
    return Vector(array.dtype)(array, index), lambda c, b, s, a: b.load(_pointer(c, b, s, a), align=4)


@_builtin
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def code(c: Any, b: Any, s: Any, a: Any) -> None:
        b.store(_convert(c, b, a[2], value, Vector(array.dtype)), _pointer(c, b, s, a), align=4)

    return types.void(array, index, value), code


@_builtin
def spread(_: Any, model: Any, value: Any) -> Any:
    """`value` as a vector in the precision of `model`, an array or a vector."""
    vector = Vector(model.dtype)
    return vector(model, value), lambda c, b, s, a: _convert(c, b, a[1], value, vector)


@_builtin
def scalar(_: Any, model: Any, value: Any) -> Any:
    """`value` as a number in the precision of `model`. A bare literal would widen float32 arithmetic."""
    return model.dtype(model, value), lambda c, b, s, a: c.cast(b, a[1], value, model.dtype)


def _lanewise(emit: Emit) -> Emit:
    @_builtin
    def function(_: Any, x: Any, y: Any) -> Any:
        kind = x if isinstance(x, Vector) else y
        return kind(x, y), lambda c, b, s, a: emit(b, _convert(c, b, a[0], x, kind), _convert(c, b, a[1], y, kind))

    return function


def _across(builder: Any, emit: Emit, value: Any) -> Any:
    """The lanes combined, in every lane."""
    for half in (8, 4, 2, 1):
        value = emit(builder, value, builder.shuffle_vector(value, value, _integers(i ^ half for i in range(LANES))))
    return value


def _reduction(emit: Emit) -> Emit:
    @_builtin
    def function(_: Any, x: Any) -> Any:
        return x.dtype(x), lambda c, b, s, a: b.extract_element(_across(b, emit, a[0]), _FIRST)

    return function


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    """One of LLVM's own functions that returns the type of its first argument."""
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _define_operator(name: str, instruction: str) -> None:
    def kind_of(x: Any, y: Any) -> Vector | None:
        return next((kind for kind in (x, y) if isinstance(kind, Vector)), None)

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        x, y = (_convert(c, b, value, kind, s.return_type) for value, kind in zip(a, s.args, strict=True))
        return getattr(b, instruction)(x, y, flags=["contract"])

    for python in getattr(operator, name), getattr(operator, "i" + name):
        type_callable(python)(lambda _: kind_of)
        for sides in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(python, *sides)(code)


def _max(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _min(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(_name, _instruction)
maximum, minimum = _lanewise(_max), _lanewise(_min)
largest, smallest, total = _reduction(_max), _reduction(_min), _reduction(lambda b, x, y: b.fadd(x, y))


@_builtin
def if_less(_: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    """np.where(x < y, then, otherwise), in the type of the vector x."""

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        left, right, yes, no = (_convert(c, b, value, kind, x) for value, kind in zip(a, s.args, strict=True))
        return b.select(b.fcmp_ordered("<", left, right), yes, no)

    return x(x, y, then, otherwise), code


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    series, *lower = (x.type([coefficient] * LANES) for coefficient in reversed(coefficients))
    for coefficient in lower:
        series = builder.fadd(builder.fmul(series, x, flags=["contract"]), coefficient, flags=["contract"])
    return series


@_builtin
def log(_: Any, x: Any) -> Any:
    """The natural logarithm of finite x >= 1, in float64."""

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        kind, shift = a[0].type, _integers([52] * LANES, 64)
        one, bits = kind([1.0] * LANES), b.bitcast(a[0], shift.type)
        power = b.lshr(b.sub(bits, b.bitcast(kind([math.sqrt(0.5)] * LANES), shift.type)), shift)
        rest = b.bitcast(b.sub(bits, b.shl(power, shift)), kind)  # x / 2^power, within sqrt(2) of 1
        ratio = b.fdiv(b.fsub(rest, one), b.fadd(rest, one))
        series = _polynomial(b, b.fmul(ratio, ratio), [2 / odd for odd in range(1, 23, 2)])  # of 2 atanh
        return b.fadd(b.fmul(b.sitofp(power, kind), kind([math.log(2)] * LANES)), b.fmul(ratio, series))

    return Vector(types.float64)(Vector(types.float64)), code


@_builtin
def exp2(_: Any, x: Any) -> Any:
    """2^x for x <= 0, to rounding. Results under 2^-40 (float32) or 2^-100 become 0, as denormals are slow."""
    mantissa, degree, floor = (23, 6, -40) if x.dtype == types.float32 else (52, 11, -100)
    taylor = Polynomial([math.log(2) ** order / math.factorial(order) for order in range(1, 20)])  # of (2^x - 1) / x
    shorter = taylor.convert([-0.5, 0.5], Chebyshev).truncate(degree).convert(kind=Polynomial)

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        kind, shift = a[0].type, _integers([mantissa] * LANES, x.dtype.bitwidth)
        magic = kind([1.5 * 2.0**mantissa] * LANES)  # adding it rounds, and leaves the whole number in the low bits
        whole = b.fadd(a[0], magic)
        series = _polynomial(b, b.fsub(a[0], b.fsub(whole, magic)), [1.0, *map(float, shorter.coef)])
        scaled = b.add(b.bitcast(series, shift.type), b.shl(b.bitcast(whole, shift.type), shift))
        return b.select(b.fcmp_ordered(">=", a[0], kind([float(floor)] * LANES)), b.bitcast(scaled, kind), kind(None))

    return x(x), code


@_builtin
def sqrt(_: Any, x: Any) -> Any:
    return x(x), lambda c, b, s, a: _call(b, f"llvm.sqrt.v{LANES}f{x.dtype.bitwidth}", *a)


@_builtin
def last_at_largest(_: Any, x: Any, positions: Any) -> Any:
    """The largest of x, and the greatest of the `positions` (whole numbers) in the lanes that have it."""
    result = types.Tuple((x.dtype, types.uint32))

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        top, whole = _across(b, _max, a[0]), b.fptosi(a[1], _integers([0] * LANES).type)
        equal = b.fcmp_unordered(">=", a[0], top)
        lanes = b.bitcast(equal, ir.IntType(LANES))
        found = cgutils.alloca_once_value(b, b.extract_element(whole, b.cttz(lanes, cgutils.true_bit)))
        with cgutils.if_unlikely(b, cgutils.is_not_null(b, b.and_(lanes, b.sub(lanes, lanes.type(1))))):  # a tie
            last = _across(b, _max, b.select(equal, a[1], a[1].type(None)))
            b.store(b.fptosi(b.extract_element(last, _FIRST), _FIRST.type), found)
        return c.make_tuple(b, result, [b.extract_element(top, _FIRST), b.load(found)])

    return result(x, positions), code


@_builtin
def tagged(_: Any, x: Any, start: Any, mask: Any) -> Any:
    """x with start + lane in the low bits of `mask`. The largest lane then says where it was, with no search."""

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        whole = Vector(types.Integer.from_bitwidth(x.dtype.bitwidth))
        first, low = (_convert(c, b, value, kind, whole) for value, kind in zip(a[1:], s.args[1:], strict=True))
        tags = b.add(first, _integers(range(LANES), x.dtype.bitwidth))
        return b.bitcast(b.or_(b.and_(b.bitcast(a[0], low.type), b.not_(low)), tags), a[0].type)

    return x(x, start, mask), code


@_builtin
def tag_of(_: Any, x: Any, mask: Any) -> Any:
    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        return b.and_(b.trunc(b.bitcast(a[0], ir.IntType(x.bitwidth)), _FIRST.type), a[1])

    return types.uint32(x, types.uint32), code


@_builtin
def append_nonzero(_: Any, array: Any, count: Any, x: Any, start: Any) -> Any:
    """Write start + lane, for each lane of x that is not 0, to array[count:] (uint32). Returns the new count.

    Up to LANES entries are overwritten.
    """

    def code(c: Any, b: Any, s: Any, a: Any) -> Any:
        wanted = b.fcmp_unordered("!=", a[2], a[2].type(None))
        append = _append_compressed if has_compress(*c.codegen().magic_tuple()) else _append_from_table
        append(b, _pointer(c, b, s, a), wanted, _convert(c, b, a[3], start, Vector(types.uint32)))
        return b.add(a[1], b.zext(b.ctpop(b.bitcast(wanted, ir.IntType(LANES))), a[1].type))

    return types.int64(array, types.int64, x, start), code


@cache
def has_compress(triple: str, cpu: str, features: str) -> bool:
    """Whether LLVM's compress is AVX-512's instruction on this target. Elsewhere it is slow, and with Arm's SVE wrong.

    LLVM is asked, since the processor's name and the features imply and overrule each other.
    """
    if not triple.startswith("x86_64"):
        return False
    numbers = _integers(range(LANES)).type
    kind = ir.FunctionType(ir.VoidType(), [numbers.as_pointer(), ir.VectorType(ir.IntType(1), LANES), numbers])
    probe = ir.Function(ir.Module(), kind, "probe")
    builder = ir.IRBuilder(probe.append_basic_block())
    _append_compressed(builder, *probe.args)
    builder.ret_void()
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features)
    return "vpcompressd" in machine.emit_assembly(llvm.parse_assembly(str(probe.module)))


def _append_compressed(builder: Any, pointer: Any, wanted: Any, start: Any) -> None:
    numbers = builder.add(_integers(range(LANES)), start)
    packed = _call(builder, f"llvm.experimental.vector.compress.v{LANES}i32", numbers, wanted, numbers)
    builder.store(packed, pointer, align=4)


def _append_from_table(builder: Any, pointer: Any, wanted: Any, start: Any) -> None:
    """Eight lanes at a time: their byte of the mask looks up a list of its set bits."""
    byte, word = ir.IntType(8), _FIRST.type
    lists = [bit for mask in range(256) for bit in sorted(range(8), key=lambda bit: not mask >> bit & 1)]
    table = cgutils.global_constant(
        builder, builder.module.get_unique_name("set_bits"), cgutils.make_bytearray(bytes(lists))
    )
    mask, out = builder.bitcast(wanted, ir.IntType(LANES)), builder.bitcast(pointer, word.as_pointer())
    start = builder.shuffle_vector(start, start, ir.VectorType(word, 8)(None))
    for first in range(0, LANES, 8):
        bits = builder.zext(builder.trunc(builder.lshr(mask, mask.type(first)), byte), word)
        row = builder.gep(table, [_FIRST, builder.mul(bits, word(8))])
        lanes = builder.load(builder.bitcast(row, ir.VectorType(byte, 8).as_pointer()), align=1)
        numbers = builder.add(builder.zext(lanes, start.type), builder.add(start, start.type([first] * 8)))
        builder.store(numbers, builder.bitcast(out, start.type.as_pointer()), align=4)
        out = builder.gep(out, [builder.ctpop(bits)])
