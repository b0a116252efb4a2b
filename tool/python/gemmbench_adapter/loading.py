"""Imports a user's file, less the statements that test or time its function."""

from __future__ import annotations

import ast
import sys
from pathlib import Path
from types import ModuleType

from gemmbench_adapter.entries import candidates, is_kernel
from gemmbench_adapter.outline import (
    DEFINITIONS,
    IMPORTS,
    Outline,
    names_bound,
    names_read_at_once,
)
from gemmbench_adapter.parameters import value_of

KERNELBENCH_NAMES = ("Model", "get_inputs", "get_init_inputs")


def _configures(node: ast.stmt) -> bool:
    """Whether it tells a library something that the function may rely on."""
    attributes = [part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)]
    return isinstance(node, ast.Expr) and any(
        name.startswith(("impl", "define", "register", "set_", "load")) for name in attributes
    )


def _harness(outline: Outline, entries: list[str], needed: set[ast.stmt]) -> set[ast.stmt]:
    """It starts where a product is first used, since all that this needs has been run by then."""
    products = {*entries, *candidates(outline)}
    products |= {name for n in outline.statements if is_kernel(n) for name in names_bound(n)}
    missing: set[str] = set()
    harness: set[ast.stmt] = set()
    for node in outline.statements:
        reads = outline.reads[node]
        if node in needed or isinstance(node, IMPORTS):
            continue
        if isinstance(node, DEFINITIONS):
            is_harness = bool(names_read_at_once(node) & missing)
        elif _configures(node):
            is_harness = bool(reads & missing)
        else:
            reached = reads.union(*(outline.reads[other] for other in outline.needed_by(reads)))
            is_harness = bool(harness or reached & products)
        if is_harness:
            harness.add(node)
            missing |= names_bound(node)
    return harness


def constant_name(node: ast.stmt) -> str:
    """The NAME of `NAME = value`, or nothing."""
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
    is_plain = isinstance(node, (ast.Assign, ast.AnnAssign)) and len(targets) == 1
    return targets[0].id if is_plain and isinstance(targets[0], ast.Name) else ""


def _excused(node: ast.stmt, error: str) -> ast.stmt:
    attempt = ast.parse(f"try: pass\nexcept {error}: pass").body[0]
    assert isinstance(attempt, ast.Try)
    attempt.body = [node]
    return attempt


def _replace_value(node: ast.Assign | ast.AnnAssign, text: str) -> None:
    value = ast.parse(f"__setting__({text!r}, globals())", mode="eval").body
    # Triton takes a global only as tl.constexpr(value).
    if isinstance(node.value, ast.Call) and "constexpr" in ast.unparse(node.value.func):
        node.value.args = [value]
    else:
        node.value = value


def _new_module(path: Path) -> ModuleType:
    """As `python3 FILE` would see its surroundings, but not named __main__."""
    module = ModuleType(f"gemmbench_user_{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    root, packages = path.parent, []
    while (root / "__init__.py").exists() and root != root.parent:
        packages.append(root.name)
        root = root.parent
    module.__package__ = ".".join(reversed(packages))
    sys.path[:0] = [folder for folder in {str(root), str(path.parent)} if folder not in sys.path]
    sys.argv = [str(path)]
    sys.modules[module.__name__] = module
    return module


def load(source: bytes, path: Path, entries: list[str], constants: dict[str, str]) -> ModuleType:
    """`constants` take the place of the file's own values."""
    outline = Outline(source, str(path))
    roots = [entry.split(".")[0] for entry in entries]
    needed = set(outline.needed_by([*roots, *KERNELBENCH_NAMES]))
    harness = _harness(outline, roots, needed)
    # An import that the function does not need, such as matplotlib's, may fail.
    optional = [
        node
        for node in outline.statements
        if isinstance(node, IMPORTS) and node not in needed
        if "__future__" not in ast.unparse(node) and node.names[0].name != "*"
    ]
    optional_names = {name for node in optional for name in names_bound(node)}
    for block in outline.blocks:
        for index, node in enumerate(block):
            if node in harness:
                block[index] = ast.copy_location(ast.Pass(), node)
            elif node in optional and block is outline.tree.body:
                block[index] = _excused(node, "ImportError")
            elif node not in needed and outline.reads.get(node, set()) & optional_names:
                block[index] = _excused(node, "NameError")
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and constant_name(node) in constants:
                _replace_value(node, constants[constant_name(node)])
    module = _new_module(path)
    vars(module)["__setting__"] = value_of
    exec(compile(outline.tree, str(path), "exec", dont_inherit=True), vars(module))
    return module
