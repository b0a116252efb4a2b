"""Reads a file without running it: which names it binds, and what each of them needs."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
SCOPES = (*FUNCTIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def root_name(node: ast.AST) -> str:
    """The x of x.y[0].z()."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def imported_names(node: ast.Import | ast.ImportFrom) -> set[str]:
    return {alias.asname or alias.name.split(".")[0] for alias in node.names}


def names_read(node: ast.AST) -> set[str]:
    """The global names that it reads, now or when it is called."""
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Store) else {node.id}
    names = {name for child in ast.iter_child_nodes(node) for name in names_read(child)}
    if not isinstance(node, SCOPES):
        return names
    inner = list(ast.walk(node))
    local = {part.arg for part in inner if isinstance(part, ast.arg)}
    local |= {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local -= {name for part in inner if isinstance(part, ast.Global) for name in part.names}
    return (names - local) | names_read_at_once(node)


def names_read_at_once(node: ast.AST) -> set[str]:
    """Those that a definition's decorators, defaults and bases read."""
    parts = [*getattr(node, "decorator_list", []), *getattr(node, "bases", [])]
    parts += [node.args] if isinstance(node, (*FUNCTIONS, ast.Lambda)) else []
    return {name for part in parts for name in names_read(part)}


def names_bound(node: ast.AST) -> set[str]:
    """The global names that it binds, or whose objects it may change."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, IMPORTS):
        return imported_names(node)
    if isinstance(node, SCOPES):
        return set()
    if isinstance(getattr(node, "ctx", None), ast.Store) and root_name(node):
        return {root_name(node)}
    return {name for child in ast.iter_child_nodes(node) for name in names_bound(child)}


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_read(node.test)


def _blocks(body: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    yield body
    for node in body:
        if _holds_definitions(node):
            for part in (node, *getattr(node, "handlers", [])):
                for field in ("body", "orelse", "finalbody"):
                    yield from _blocks(getattr(part, field, []))


def _holds_definitions(node: ast.stmt) -> bool:
    return (
        isinstance(node, (ast.If, ast.Try))
        and not is_main_guard(node)
        and any(isinstance(part, DEFINITIONS) for part in ast.walk(node))
    )


class Outline:
    """The statements that run on import. Those under `if HAS_TRITON:` and the like count singly."""

    def __init__(self, source: bytes, path: str) -> None:
        self.tree = ast.parse(source, path)
        self.blocks = list(_blocks(self.tree.body))
        self.statements = sorted(
            (
                node
                for block in self.blocks
                for node in block
                if not _holds_definitions(node) and not is_main_guard(node)
            ),
            key=lambda node: node.lineno,
        )
        self.reads = {node: names_read(node) for node in self.statements}
        imports = [node for node in ast.walk(self.tree) if isinstance(node, IMPORTS)]
        modules = {name for node in imports for name in imported_names(node)}
        self.binders: dict[str, list[ast.stmt]] = defaultdict(list)
        for node in self.statements:
            for name in names_bound(node) | (self._receivers(node) - modules):
                self.binders[name].append(node)

    @staticmethod
    def _receivers(node: ast.stmt) -> set[str]:
        """The `configs` of a statement `configs.append(...)`."""
        parts = [] if isinstance(node, DEFINITIONS) else ast.walk(node)
        calls = [part.value for part in parts if isinstance(part, ast.Expr)]
        return {
            root_name(call)
            for call in calls
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
        }

    def needed_by(self, names: Iterable[str]) -> list[ast.stmt]:
        """The statements that bind these names, and all that those depend on, in order."""
        waiting, seen = list(names), set()
        needed: set[ast.stmt] = set()
        while waiting:
            name = waiting.pop()
            if name not in seen:
                seen.add(name)
                needed.update(self.binders.get(name, []))
                waiting += [n for node in self.binders.get(name, []) for n in self.reads[node]]
        return sorted(needed, key=lambda node: node.lineno)
