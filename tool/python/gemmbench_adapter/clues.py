"""What a file's words say about the problem that its function was written for."""

from __future__ import annotations

import ast
import re
import sys

from gemmbench_adapter.entries import is_kernel
from gemmbench_adapter.outline import IMPORTS, Outline

# In Python and in CUDA source. A wide type beside a narrow one is usually that of the sums, so the
# narrow ones come first.
TYPE_WORDS = {
    "f16": r"\bfloat16\b|\.half\b|\b(__half|kHalf|kFloat16|at::Half|half ?\*)",
    "bf16": r"bfloat16|BFloat16",
    "e4m3": r"float8_e4m3",
    "i8": r"\bint8(_t)?\b|\bkInt8\b",
    "c64": r"complex64|\.cfloat\b",
    "c128": r"complex128|\.cdouble\b",
    "f32": r"\bfloat32\b|torch\.float\b|\bkFloat(32)?\b|\bfloat ?[*>]",
    "f64": r"\bfloat64\b|torch\.double\b|\bkDouble\b|\bdouble ?[*>]",
}
ASKS_FOR_TF32 = r"allow_tf32 ?= ?True|precision ?= ?'tf32'|matmul_precision\('high'"
TENSOR_METHODS = r"\.(data_ptr|contiguous|is_contiguous|is_cuda|new_empty|new_zeros|stride)\b"
CHOOSES_PRECISION = r"allow_tf32|input_precision"
# Each of these goes wrong, for good, inside the recording of another graph.
UNRECORDABLE = r"record_stream|CUDAGraph|make_graphed|reduce-overhead|max-autotune'"


def _types_in(text: str) -> list[str]:
    return [name for name, words in TYPE_WORDS.items() if re.search(words, text)]


def _code(nodes: list[ast.stmt]) -> str:
    return "\n".join(ast.unparse(node) for node in nodes if not isinstance(node, IMPORTS))


class Clues:
    def __init__(self, outline: Outline, entry: str) -> None:
        self.needed = outline.needed_by([entry.split(".")[0]])
        self.others = [node for node in outline.tree.body if node not in self.needed]
        self.code = _code(self.needed)
        self.host_code = _code([node for node in self.needed if not is_kernel(node)])
        self.imports = " ".join(ast.unparse(n) for n in self.needed if isinstance(n, IMPORTS))

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.code))

    @property
    def rounds_to_tf32(self) -> bool:
        return self.says(r"\btl\.dot\(") and not self.says(CHOOSES_PRECISION)

    def types(self, declared: list[str]) -> list[str]:
        """The likeliest first: those of its own test data, of its assertions, of its other code."""
        data = "\n".join(re.findall(r".*\brand\w*\(.*", _code(self.others)))
        checks = "\n".join(re.findall(r".*(?:dtype (?:==|!=|in|is|not)|_CHECK).*", self.host_code))
        types = declared + _types_in(data)[:1] + _types_in(checks)
        types += ["f32"] if data and "dtype" not in data else []
        types += _types_in(self.host_code) + (["f16"] if self.rounds_to_tf32 else [])
        single = "tf32" if self.says(ASKS_FOR_TF32) else "f32"
        return list(
            dict.fromkeys(single if t == "f32" else t for t in [*types, "f32", "f16", "bf16"])
        )

    def library(self, on_gpu: bool) -> str:
        """Whose arrays it takes. It has been imported by now."""
        if not on_gpu:
            return "torch" if "torch" in sys.modules else "numpy"
        takes_tensors = "torch" in self.imports or self.says(TENSOR_METHODS)
        return "cupy" if "cupy" in self.imports and not takes_tensors else "torch"

    @property
    def reads_one_size(self) -> bool:
        """As a function for square matrices does."""
        reads = re.findall(r"(\w+)\.(?:shape|sizes?\b)(?:[\[(](-?\d)\b)?", self.code)
        return len(set(reads)) == 1 and bool(reads[0][1])

    @property
    def takes_b_transposed(self) -> bool:
        return self.says(r"\(?\b[Nn], [Kk]\w*\)? = [BbWw]\w*\.(shape\b(?!\[)|size\(\))")

    def remark(self, type_name: str) -> str:
        """A sentence on a well-known trap, to end the report of a fault with."""
        if self.says("autotune") and self.says("atomic_add") and not self.says("reset_to|restore_"):
            return (
                "On the first call at each size, triton.autotune runs the kernel many times on one "
                "output, so atomic sums need reset_to_zero."
            )
        if type_name == "f32" and self.rounds_to_tf32:
            return 'tl.dot takes float32 inputs as tf32 unless it is given input_precision="ieee".'
        return ""
