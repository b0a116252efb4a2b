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


def _registers(node: ast.stmt) -> bool:
    attributes = [part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)]
    return any(name == "impl" or name.startswith("register") for name in attributes)


def _harness(outline: Outline, entries: list[str], needed: set[ast.stmt]) -> list[ast.stmt]:
    """The statements that reach a product, or use what such a statement has made."""
    products = {*entries, *candidates(outline)}
    products |= {name for n in outline.statements if is_kernel(n) for name in names_bound(n)}
    missing: set[str] = set()
    left_out = []
    for node in outline.statements:
        if node in needed or isinstance(node, IMPORTS):
            continue
        if isinstance(node, DEFINITIONS):
            is_harness = bool(names_read_at_once(node) & missing)
        else:
            reached = outline.reads[node].union(
                *(outline.reads[other] for other in outline.needed_by(outline.reads[node]))
            )
            is_harness = bool(outline.reads[node] & missing) or (
                bool(reached & products) and not _registers(node)
            )
        if is_harness:
            left_out.append(node)
            missing |= names_bound(node)
    return left_out


def constant_name(node: ast.stmt) -> str:
    """The NAME of `NAME = value`, or nothing."""
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
    is_plain = isinstance(node, (ast.Assign, ast.AnnAssign)) and len(targets) == 1
    return targets[0].id if is_plain and isinstance(targets[0], ast.Name) else ""


def _optional(node: ast.stmt) -> ast.stmt:
    """An import that only the harness needs, such as matplotlib's, may fail."""
    attempt = ast.parse("try: pass\nexcept ImportError: pass").body[0]
    assert isinstance(attempt, ast.Try)
    attempt.body = [node]
    return attempt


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
    harness = set(_harness(outline, roots, needed))
    for block in outline.blocks:
        for index, node in enumerate(block):
            if node in harness:
                block[index] = ast.copy_location(ast.Pass(), node)
            elif isinstance(node, IMPORTS) and node not in needed:
                is_special = "__future__" in ast.unparse(node) or node.names[0].name == "*"
                block[index] = node if is_special else _optional(node)
            elif isinstance(node, (ast.Assign, ast.AnnAssign)) and constant_name(node) in constants:
                text = constants[constant_name(node)]
                value = ast.parse(f"__setting__({text!r}, globals())", mode="eval").body
                # Triton takes a global only as tl.constexpr(value).
                if isinstance(node.value, ast.Call) and "constexpr" in ast.unparse(node.value.func):
                    node.value.args = [value]
                else:
                    node.value = value
    module = _new_module(path)
    vars(module)["__setting__"] = value_of
    exec(compile(outline.tree, str(path), "exec", dont_inherit=True), vars(module))
    return module
