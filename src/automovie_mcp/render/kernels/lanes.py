# LLVM builders and Numba's typing hooks have no types to check.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"
"""Sixteen numbers at a time, as a Numba type, so that kernels read like shaders.

Every operation is one IEEE instruction a lane. LLVM splits the vectors to fit the CPU and never
fuses or reorders them, so results are the same everywhere. A *triple* is three such vectors, with
`.x`, `.y` and `.z`. In arithmetic, a scalar spreads over lanes, and lanes over a triple.
"""

import operator
from functools import partial
from typing import Any, TypeVar, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, njit, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from automovie_mcp.render.layout import LANES

Function = TypeVar("Function")
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
intrinsic: Any = extending.intrinsic
"""Callers leave out an intrinsic's first parameter, which its declared type doesn't say."""


def routine(function: Function, forceinline: bool = False) -> Function:
    """A function that only kernels call."""
    wrappers: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled: Any = njit(forceinline=forceinline, **wrappers, **OPTIONS)(function)
    # Left alone, Numba compiles a function again for each constant that it is called with.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    return routine(function, forceinline=True)


I32 = ir.IntType(32)
ELEMENTS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.int32: I32,
    types.boolean: ir.IntType(1),
}


class LanesType(types.Type):
    def __init__(self, dtype, parts=1):
        self.dtype, self.parts = dtype, parts
        super().__init__(f"lanes({dtype}, {parts})")


def vector_of(dtype):
    return ir.VectorType(ELEMENTS[dtype], LANES)


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager, kind):
        vector = vector_of(kind.dtype)
        super().__init__(manager, kind, vector if kind.parts == 1 else ir.ArrayType(vector, 3))


def shuffle(builder, first, second, order):
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(order)), order))


def call(builder, name, result, *values):
    """Call one of LLVM's own functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def spread(context, builder, value, kind, dtype, part=0):
    """One part of any operand, as a vector."""
    if isinstance(kind, LanesType):
        return value if kind.parts == 1 else builder.extract_value(value, part)
    blank = ir.Constant(vector_of(dtype), None)
    first = builder.insert_element(blank, context.cast(builder, value, kind, dtype), I32(0))
    return shuffle(builder, first, blank, [0] * LANES)


def _common(kinds):
    """The type that operands spread to; None if there is none."""
    wide = [kind for kind in kinds if isinstance(kind, LanesType)]
    if len({kind.dtype for kind in wide}) != 1:
        return None
    return LanesType(wide[0].dtype, max(kind.parts for kind in wide))


def _lanewise(emit, skip=0):
    """Code that applies `emit` to each part. The first `skip` operands keep their own type."""

    def generate(context, builder, signature, values):
        common = _common(signature.args[skip:]) or signature.return_type
        results = []
        for part in range(signature.return_type.parts):
            operands = [
                spread(context, builder, value, kind, common.dtype, part)
                for value, kind in zip(values, signature.args, strict=True)
            ]
            results.append(emit(builder, common.dtype, *operands))
        return results[0] if len(results) == 1 else cgutils.pack_array(builder, results)

    return generate


def _define(function, emit, dtype=None):
    @type_callable(function)
    def typing(_context):
        def typer(left, right):
            common = _common((left, right))
            return common and LanesType(dtype or common.dtype, common.parts)

        return typer

    for pair in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(function, *pair)(_lanewise(emit))


def _arithmetic(real, whole, builder, dtype, left, right):
    return getattr(builder, real if isinstance(dtype, types.Float) else whole)(left, right)


def _compare(symbol, builder, dtype, left, right):
    compare = builder.fcmp_ordered if isinstance(dtype, types.Float) else builder.icmp_signed
    return compare(symbol, left, right)


for _name, _real, _whole in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", None),
    ("and", None, "and_"),
    ("or", None, "or_"),
    ("lshift", None, "shl"),
    ("rshift", None, "ashr"),
]:
    for _form in f"__{_name}__", f"__i{_name}__":
        _define(getattr(operator, _form), partial(_arithmetic, _real, _whole))
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _define(getattr(operator, _name), partial(_compare, _symbol), types.boolean)


@infer_getattr
class _Parts(AttributeTemplate):
    key = LanesType

    def generic_resolve(self, kind, name):  # type: ignore[override]
        return LanesType(kind.dtype) if kind.parts == 3 and name in ("x", "y", "z") else None


@lower_getattr_generic(LanesType)
def _part(_context, builder, _kind, value, name):
    return builder.extract_value(value, "xyz".index(name))


def _choose(symbol, builder, dtype, value, limit):
    return builder.select(_compare(symbol, builder, dtype, value, limit), value, limit)


@intrinsic
def least(_typing, value, limit):
    """The smaller; `limit` where `value` is NaN."""
    return _common((value, limit))(value, limit), _lanewise(partial(_choose, "<"))


@intrinsic
def most(_typing, value, limit):
    """The larger; `limit` where `value` is NaN."""
    return _common((value, limit))(value, limit), _lanewise(partial(_choose, ">"))


@intrinsic
def clamp(_typing, value, low, high):
    """`value` within limits; `low` where it is NaN."""

    def emit(builder, dtype, value, low, high):
        return _choose("<", builder, dtype, _choose(">", builder, dtype, value, low), high)

    return value(value, low, high), _lanewise(emit)


@intrinsic
def where(_typing, mask, yes, no):
    """Between two scalars, the result is float32."""
    result = _common((yes, no)) or LanesType(types.float32)
    return result(mask, yes, no), _lanewise(lambda b, _, *operands: b.select(*operands), skip=1)


@intrinsic
def mix(_typing, start, end, share):
    def emit(builder, _dtype, start, end, share):
        return builder.fadd(start, builder.fmul(builder.fsub(end, start), share))

    return _common((start, end, share))(start, end, share), _lanewise(emit)


def _native(name, builder, dtype, value):
    return call(builder, f"llvm.{name}.v{LANES}f{dtype.bitwidth}", value.type, value)


@intrinsic
def sqrt(_typing, value):
    return value(value), _lanewise(partial(_native, "sqrt"))


@intrinsic
def magnitude(_typing, value):
    return value(value), _lanewise(partial(_native, "fabs"))


def _conversion(target):
    def emit(builder, source, value):
        if source == target:
            return value
        if target == types.int32:
            convert = builder.zext if source == types.boolean else builder.fptosi
        elif source == types.int32:
            convert = builder.sitofp
        else:
            convert = builder.fpext if target == types.float64 else builder.fptrunc
        return convert(value, vector_of(target))

    def convert(_typing, value):
        return LanesType(target, getattr(value, "parts", 1))(value), _lanewise(emit)

    convert.__name__ = f"to_{target}"
    return intrinsic(convert)


single = _conversion(types.float32)
double = _conversion(types.float64)
whole = _conversion(types.int32)
"""Rounds towards zero. Clamp first: a value that doesn't fit is undefined."""


def _reading(target):
    def read(_typing, value):
        return LanesType(target)(value), lambda _c, b, _s, v: b.bitcast(v[0], vector_of(target))

    read.__name__ = f"as_{target}"
    return intrinsic(read)


as_float = _reading(types.float32)
as_int = _reading(types.int32)
"""The same bits, read as another type."""


@intrinsic
def triple(_typing, x, y, z):
    """From three scalars, the result has their type."""
    dtype = (_common((x, y, z)) or LanesType(types.unliteral(x))).dtype

    def generate(context, builder, signature, values):
        pairs = zip(values, signature.args, strict=True)
        return cgutils.pack_array(builder, [spread(context, builder, *p, dtype) for p in pairs])

    return LanesType(dtype, 3)(x, y, z), generate


@intrinsic
def dot(_typing, left, right):
    def generate(_context, builder, _signature, values):
        x, y, z = (builder.fmul(*(builder.extract_value(v, i) for v in values)) for i in range(3))
        return builder.fadd(builder.fadd(x, y), z)

    return LanesType(left.dtype)(left, right), generate


@intrinsic
def counting(_typing):
    """0 to 15."""
    order = ir.Constant(vector_of(types.int32), list(range(LANES)))
    return LanesType(types.int32)(), lambda *_: order


@intrinsic
def lane(_typing, value, index):
    return value.dtype(value, types.int64), lambda _c, builder, _s, v: builder.extract_element(*v)


@intrinsic
def bits(_typing, mask):
    """A mask as a number: lane 0 is the lowest bit."""

    def generate(_context, builder, _signature, values):
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), generate


@intrinsic
def lowest(_typing, number):
    """The position of a non-zero number's lowest set bit."""
    return types.int64(types.int64), lambda _c, b, _s, v: b.cttz(v[0], cgutils.true_bit)


@intrinsic
def count(_typing, number):
    """How many bits are set."""
    return types.int64(types.int64), lambda _c, builder, _s, v: builder.ctpop(v[0])


def _reduction(name):
    def reduce(_typing, value):
        function = f"llvm.vector.reduce.{name}.v{LANES}i32"
        return types.int32(value), lambda _c, builder, _s, v: call(builder, function, I32, *v)

    reduce.__name__ = name
    return intrinsic(reduce)


smallest = _reduction("smin")
largest = _reduction("smax")
"""Of int32 lanes."""
