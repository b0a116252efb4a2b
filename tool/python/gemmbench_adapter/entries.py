"""Picks out what in a file computes the product."""

from __future__ import annotations

import ast
import re

from gemmbench_adapter.errors import UnfitError
from gemmbench_adapter.outline import Outline, imported_names, names_bound
from gemmbench_adapter.parameters import is_matrix

PRODUCT_WORDS = re.compile(r"mat_?mul|gemm|(^|_)b?mm(_|$)|multipl|product|linear|dot|^solve$", re.I)
HARNESS_WORDS = re.compile(
    r"^_*(run_|do_|max_|rel_)?(test|bench|check|verify|validate|compare|allclose|assert|plot|print"
    r"|main|profile|time|measure|cdiv|ceil|grid|err|diff)|_(test|bench|benchmark|check|error|diff)$",
    re.I,
)
REFERENCE_WORDS = re.compile(r"(^|_)(ref|reference|baseline|golden|expected)(_|$)", re.I)
KERNEL_DECORATORS = re.compile(r"triton|cuda\.jit|rawkernel|\.kernel|^(jit|autotune)\b")
WRAPPERS = re.compile(r"(compile|partial|script)$")


def is_kernel(node: ast.stmt) -> bool:
    decorators = [ast.unparse(part).split("(")[0] for part in getattr(node, "decorator_list", [])]
    return any(KERNEL_DECORATORS.search(text) and "triton_op" not in text for text in decorators)


def _takes_matrices(function: ast.FunctionDef, skipped: int = 0) -> bool:
    positional = (function.args.posonlyargs + function.args.args)[skipped:]
    required = positional[: len(positional) - len(function.args.defaults)]
    count = sum(
        is_matrix(each.arg, ast.unparse(each.annotation) if each.annotation else "")
        for each in required
    )
    returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))
    return 3 <= count <= 5 or (count == 2 and (returns or len(positional) > 2))


def _is_callable(name: str, value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        maker = ast.unparse(value.func)
        if name in ("matmul", "gemm", "mm"):
            return "load" not in maker and "Kernel" not in maker
        return bool(WRAPPERS.search(maker))
    is_alias = isinstance(value, (ast.Attribute, ast.Name, ast.Lambda))
    return is_alias and not name.isupper() and bool(PRODUCT_WORDS.search(name))


def _name_of(node: ast.stmt) -> str:
    """The name by which the statement's product would be called, or nothing."""
    if isinstance(node, ast.FunctionDef):
        # One that is registered, such as an operation's fake, serves some other name.
        serves = is_kernel(node) or any("register" in ast.unparse(d) for d in node.decorator_list)
        return node.name if _takes_matrices(node) and not serves else ""
    if isinstance(node, ast.ClassDef):
        # The first parameter is `self`, or an autograd function's context.
        methods = [part for part in node.body if isinstance(part, ast.FunctionDef)]
        calls = [method for method in methods if method.name in ("forward", "__call__")]
        return node.name if any(_takes_matrices(method, 1) for method in calls) else ""
    if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
        return target.id if _is_callable(target.id, node.value) else ""
    return ""


def candidates(outline: Outline) -> list[str]:
    """All that might compute a product, in the file's order."""
    names = dict.fromkeys(_name_of(node) for node in outline.statements)
    own = [name for name in names if name and not HARNESS_WORDS.search(name)]
    imports = [node for node in outline.statements if isinstance(node, ast.ImportFrom)]
    imported = [name for node in imports for name in sorted(imported_names(node))]
    return own or [name for name in imported if PRODUCT_WORDS.search(name)]


def _launches(outline: Outline, name: str) -> bool:
    return any(
        is_kernel(node) or re.search(r"load_inline|RawKernel|RawModule", ast.unparse(node))
        for node in outline.needed_by([name])
    )


def choose(outline: Outline, entry: str) -> list[str]:
    """The names that get a row each."""
    if entry not in ("", "all"):
        return [entry]
    if not entry and "ModelNew" in outline.binders:
        return ["ModelNew"]
    names = candidates(outline)
    if not names:
        has_kernel = any(is_kernel(node) for node in outline.statements)
        raise UnfitError(
            "it has a kernel, but no function f(a, b) or f(a, b, c) that launches it"
            if has_kernel
            else "it has no function f(a, b) or f(a, b, c), and no ModelNew; FILE:name names one"
        )
    if entry:
        return names
    # Each rule holds only if it leaves something.
    names = [name for name in names if not REFERENCE_WORDS.search(name)] or names
    names = [name for name in names if _launches(outline, name)] or names
    used = {
        bound
        for name in names
        for node in outline.needed_by([name])
        for bound in names_bound(node) - {name}
    }
    names = [name for name in names if name not in used or name == "matmul"] or names
    return [name for name in names if PRODUCT_WORDS.search(name)] or names
