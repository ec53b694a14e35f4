"""Answer cells with the answers left out.

A blank cell is written anew from names, signatures and docstrings. No other text of the solution
is copied, so an answer cannot get through in a form that was not foreseen.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy

_MAGICS = ("get_ipython().run_line_magic", "get_ipython().run_cell_magic")


def checks_a_written_answer(source: str) -> bool:
    """Does a check hold its answer, as in `lesson.check(shared=17)`?"""
    if "lesson.check" not in source:
        return False
    with suppress(SyntaxError):
        values = [given.value for call in _checks(_parse(source)) for given in call.keywords]
        return not all(isinstance(v, ast.Name) or ast.unparse(v) == "..." for v in values)
    return True


def blank(source: str, earlier: set[str]) -> str:
    """The cell for a student. `earlier` holds the names left blank so far, and gains these."""
    tree = _parse(source)
    blanks = dict(_blanks(tree))
    earlier.update(blanks)
    calls = []
    for call in _checks(tree):
        arguments = []
        for given in call.keywords:
            if given.arg is None:
                raise SyntaxError("name each answer in lesson.check, without **")
            value = ast.unparse(given.value)
            is_blank = value in blanks or (value == given.arg and value in earlier)
            arguments.append(f"{given.arg}={value if is_blank else '...'}")
        calls.append(f"lesson.check({', '.join(arguments)})")
    return re.sub("\n{4,}", "\n" * 3, "\n".join([*blanks.values(), "", *calls])).strip()


def _parse(source: str) -> ast.Module:
    """The cell as Python, with the code that a magic such as %time runs in the magic's place."""
    from IPython.core.inputtransformer2 import TransformerManager

    tree = ast.parse(TransformerManager().transform_cell(source))
    return ast.Module(_Unwrap().visit(tree).body, [])


class _Unwrap(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        call = node.value
        if isinstance(call, ast.Call) and ast.unparse(call.func) in _MAGICS:
            with suppress(SyntaxError):  # not every magic is given Python
                return _parse(ast.literal_eval(call.args[-1])).body
        return node


def _checks(tree: ast.AST) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func) == "lesson.check"]


def _blanks(block: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that the code defines, also inside loops and branches, with its blank."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.FunctionDef):
            empty = copy(node)
            docstring = node.body[:1] if ast.get_docstring(node) else []
            empty.body, empty.decorator_list = [*docstring, ast.Return(ast.Constant(...))], []
            yield node.name, f"\n\n{ast.unparse(empty)}\n"
        elif isinstance(node, ast.ClassDef | ast.AsyncFunctionDef):
            yield node.name, f"{node.name} = ..."
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for name in ast.walk(target):
                    if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                        yield name.id, f"{name.id} = ..."
        else:
            yield from _blanks(node)
