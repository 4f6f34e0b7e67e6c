"""Every small slip that can be made in a piece of source, one at a time."""

import ast
import copy
from collections.abc import Iterator

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.Lt: [ast.LtE, ast.Gt, ast.NotEq],
    ast.LtE: [ast.Lt, ast.GtE, ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt, ast.NotEq],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
NAMES = {"any": "all", "all": "any", "min": "max", "max": "min", "sum": "max", "ValueError": "KeyError"}
METHODS = {"startswith": "endswith", "endswith": "startswith", "lower": "upper", "find": "rfind", "rglob": "glob"}


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """A description and the mutated source, for each distinct mutant. Annotations and docstrings are left alone."""
    tree = ast.parse(source)
    seen = {ast.unparse(tree)}
    for node, put in list(places(tree)):
        for other in slips(node):
            put(other)
            mutated = ast.unparse(ast.fix_missing_locations(tree))
            put(node)
            if mutated not in seen:
                seen.add(mutated)
                yield f"line {node.lineno}: `{first_line(node)}` became `{first_line(other)}`", mutated


def first_line(node):
    return ast.unparse(node).splitlines()[0]


def places(parent):
    """Each node, with a function that puts another in its place."""
    for field, value in ast.iter_fields(parent):
        if field in ("annotation", "returns", "format_spec"):
            continue
        if isinstance(value, ast.AST):
            yield value, lambda new, field=field: setattr(parent, field, new)
            yield from places(value)
        elif isinstance(value, list):
            for index, child in enumerate(value):
                is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
                if isinstance(child, ast.AST) and not is_docstring:
                    yield child, lambda new, index=index, value=value: value.__setitem__(index, new)
                    yield from places(child)


def changed(node, **fields):
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def each_left_out(items):
    for index in range(len(items)):
        yield items[:index] + items[index + 1 :]


def other_constants(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value - 1]
    if isinstance(value, float):
        return [value * 1.1, value * 0.9]
    if isinstance(value, str):
        return ["", value + "X", value[1:]]
    if value is None:
        return [""]
    return []


def slips(node):
    if isinstance(node, ast.Constant):
        for value in other_constants(node.value):
            yield ast.Constant(value)
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        for operator in OPERATORS.get(type(node.op), []):
            yield changed(node, op=operator())
    if isinstance(node, ast.Compare):
        for operator in OPERATORS[type(node.ops[0])]:
            yield changed(node, ops=[operator(), *node.ops[1:]])
    if isinstance(node, ast.BinOp):
        yield node.left
        yield node.right
    if isinstance(node, ast.BoolOp):
        yield from node.values
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=node.lineno)
    if isinstance(node, ast.If | ast.IfExp):
        yield changed(node, test=ast.Constant(True))
        yield changed(node, test=ast.Constant(False))
    if isinstance(node, ast.While):
        yield ast.If(node.test, node.body, [])
    if isinstance(node, ast.For):
        yield changed(node, body=[*node.body, ast.Break()])
    if isinstance(node, ast.Expr | ast.Assign | ast.AugAssign | ast.Raise | ast.Return | ast.Break | ast.Continue):
        yield ast.Pass()
    if isinstance(node, ast.Name) and node.id in NAMES:
        yield changed(node, id=NAMES[node.id])
    if isinstance(node, ast.Attribute) and node.attr in METHODS:
        yield changed(node, attr=METHODS[node.attr])
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        yield node.value
    if isinstance(node, ast.List | ast.Tuple) and isinstance(node.ctx, ast.Load):
        for rest in each_left_out(node.elts):
            yield changed(node, elts=rest)
    if isinstance(node, ast.Dict):
        for keys, values in zip(each_left_out(node.keys), each_left_out(node.values), strict=True):
            yield changed(node, keys=keys, values=values)
    if isinstance(node, ast.Call):
        yield from slips_in_call(node)


def slips_in_call(node):
    if isinstance(node.func, ast.Attribute):
        yield node.func.value  # the method was never called
    if isinstance(node.func, ast.Name) and len(node.args) == 1:
        yield node.args[0]
    if len(node.args) >= 2:
        yield changed(node, args=[node.args[1], node.args[0], *node.args[2:]])
    for rest in each_left_out(node.keywords):
        yield changed(node, keywords=rest)
