"""Works out from a function's parameters what each is to be given."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gemmbench_adapter.errors import UnfitError

ROLE_NAMES = {
    "m": "m",
    "n": "n",
    "k": "k",
    "alpha": "alpha",
    "beta": "beta",
    "bias": "bias",
    "offs": "offs|offsets|group_ends",
    "scale_a": "scales?_[ax]|[ax]_(s|scales?)",
    "scale_b": "scales?_[bw]|[bw]_(s|scales?)",
}
OUTPUT_NAMES = re.compile("(c|out|output|result|dst)(_ptr)?", re.I)
SETTING_NAMES = "block|tile|size|^num_|warps|stages|split|^[bt][mnk]$|dtype|stream|activation"
OPTIONS = {
    "alpha": "--alpha",
    "beta": "--beta",
    "bias": "--epilogue",
    "offs": "--groups",
    "scale_a": "--scales",
    "scale_b": "--scales",
}


def role_named(name: str) -> str:
    return next((role for role, names in ROLE_NAMES.items() if re.fullmatch(names, name, re.I)), "")


def is_matrix(name: str, annotation: str) -> bool:
    is_setting = re.search(SETTING_NAMES, name, re.I)
    is_scalar = annotation in ("int", "float", "bool", "str")
    return name.lower().endswith("ptr") or not (role_named(name) or is_setting or is_scalar)


def value_of(text: str, namespace: dict[str, Any]) -> Any:
    """A setting's value: a literal, a dotted name that the file knows, or else the word itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        first, *rest = text.split(".")
        if not rest or first not in namespace:
            return text
        value = namespace[first]
        for name in rest:
            value = getattr(value, name)
        return value


@dataclass
class Slot:
    name: str
    role: str  # a key of ROLE_NAMES; "a", "b" or "c"; or "" for a setting
    by_keyword: bool
    as_address: bool = False


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """A function of a compiled extension does not say, and is taken for f(a, b)."""
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return [inspect.Parameter("args", inspect.Parameter.VAR_POSITIONAL)]


def _annotation(parameter: inspect.Parameter) -> str:
    return str(getattr(parameter.annotation, "__name__", parameter.annotation))


def assign(parameters: list[inspect.Parameter], due: list[str], settings: set[str]) -> list[Slot]:
    """`due` are the roles beyond a and b that the problem must pass, in their usual order."""
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    roles = {p.name: "" for p in named if p.name in settings}
    for each in named:
        role = role_named(each.name)
        if each.name not in roles and (role in due or role in ("alpha", "beta")):
            roles[each.name] = role
    required = [p for p in named if p.default is p.empty and p.name not in roles]
    matrices = [p.name for p in required if is_matrix(p.name, _annotation(p))]
    outputs = [p.name for p in named if OUTPUT_NAMES.fullmatch(p.name) and p.name not in roles]
    if outputs and (outputs[0] in matrices or "c" in due):
        roles[outputs[0]] = "c"
    waiting = ["a", "b", *(role for role in due if role not in ("alpha", "beta", "c")), "c"]
    waiting = [role for role in waiting if role not in roles.values()]
    for name in matrices:
        if name not in roles and waiting:
            roles[name] = waiting.pop(0)
    for each in required:
        role = roles.setdefault(each.name, role_named(each.name) or "?")
        if role == "?" or (role in OPTIONS and role not in due):
            advice = OPTIONS.get(role, f"-D {each.name}=VALUE")
            raise UnfitError(f"its parameter {each.name} has no value: give {advice}")

    slots = [
        Slot(
            p.name,
            roles[p.name],
            by_keyword=p.kind is p.KEYWORD_ONLY or (p.default is not p.empty),
            as_address=_annotation(p) == "int" and roles[p.name] in ("a", "b", "c"),
        )
        for p in named
        if p.name in roles
    ]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        slots += [Slot(role, role, by_keyword=False) for role in waiting if role != "c"]
    if any(p.kind is p.VAR_KEYWORD for p in parameters) and named:
        slots += [Slot(name, "", by_keyword=True) for name in sorted(settings - roles.keys())]
    given = {slot.role for slot in slots}
    for role in ("a", "b", *due):
        if role not in given:
            option = f", which {OPTIONS.get(role, '--beta')} needs" if role not in "ab" else ""
            raise UnfitError(f"it has no parameter for {role}{option}")
    return slots
