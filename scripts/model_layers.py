#!/usr/bin/env python3
"""Saves the real inputs and weights of a GPT-2 model's linear layers, for --input-a and --input-b.

It runs the model on English text, by default this manual, and writes two .npy files for each layer
and a file for `gemmbench --cases`. distilgpt2 has 25 such layers, which take 460 MB. The model
comes from the Hugging Face hub. The script needs these packages:

    pip install numpy safetensors 'tokenizers>=1' huggingface_hub
"""

from __future__ import annotations

import importlib
import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from command import SCRIPTS, execute, new_parser
from results import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]


class Layer(NamedTuple):
    name: str
    inputs: Array
    weights: Array


def package(name: str) -> Any:
    """Imported on first use, so that --help works without it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise OSError(f"{error}; --help lists the packages to install") from None


def model_file(model: str, name: str) -> str:
    if Path(model).is_dir():
        return str(Path(model, name))
    return str(package("huggingface_hub").hf_hub_download(model, name))


def normalised(x: Array, gain: Array, bias: Array, epsilon: float) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    result: Array = centred / (centred.var(-1, keepdims=True) + epsilon) ** 0.5 * gain + bias
    return result


def gelu(x: Array) -> Array:
    result: Array = x / 2 * (1 + package("numpy").tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
    return result


def attended(qkv: Array, heads: int) -> Array:
    np = package("numpy")
    tokens = len(qkv)
    q, k, v = qkv.reshape(tokens, 3, heads, -1).transpose(1, 2, 0, 3)
    scores = q @ k.transpose(0, 2, 1) / q.shape[-1] ** 0.5
    scores = np.where(np.tri(tokens, dtype=bool), scores, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    result: Array = (shares / shares.sum(-1, keepdims=True) @ v).transpose(1, 0, 2)
    return result.reshape(tokens, -1)


def layers(tensors: dict[str, Array], config: dict[str, Any], tokens: list[int]) -> list[Layer]:
    """The forward pass. It gives the linear layers in the order that it meets them."""

    def norm(name: str, x: Array) -> Array:
        gain, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        return normalised(x, gain, bias, config["layer_norm_epsilon"])

    met: list[Layer] = []

    def linear(name: str, x: Array) -> Array:
        met.append(Layer(name, x, tensors[f"{name}.weight"]))
        result: Array = x @ tensors[f"{name}.weight"] + tensors[f"{name}.bias"]
        return result

    x = tensors["wte.weight"][tokens] + tensors["wpe.weight"][: len(tokens)]
    for block in (f"h.{number}" for number in range(config["n_layer"])):
        qkv = linear(f"{block}.attn.c_attn", norm(f"{block}.ln_1", x))
        x = x + linear(f"{block}.attn.c_proj", attended(qkv, config["n_head"]))
        hidden = gelu(linear(f"{block}.mlp.c_fc", norm(f"{block}.ln_2", x)))
        x = x + linear(f"{block}.mlp.c_proj", hidden)
    # The output layer is the embedding's transpose, which is saved in Fortran order and runs as nt.
    return [*met, Layer("lm_head", norm("ln_f", x), tensors["wte.weight"].T)]


def main() -> int:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="for the files; keep it out of the repository")
    add("--model", default="distilbert/distilgpt2", help="on the hub, or a folder (%(default)s)")
    add("--tokens", type=int, default=1024, metavar="M", help="(%(default)s)")
    add("--text", type=Path, default=SCRIPTS.parent / "docs" / "checking.md", metavar="FILE")
    arguments = parser.parse_args()

    config = json.loads(Path(model_file(arguments.model, "config.json")).read_text())
    if config.get("model_type") != "gpt2":
        raise InputError(f"{arguments.model} is not a GPT-2 model")
    tokenizer = package("tokenizers").Tokenizer.from_file(
        model_file(arguments.model, "tokenizer.json")
    )
    text = arguments.text.read_text(encoding="utf-8", errors="replace")
    tokens = tokenizer.compile().encode(text).ids
    most = min(len(tokens), config["n_positions"])
    if not 1 <= arguments.tokens <= most:
        raise InputError(f"--tokens takes 1 to {most} with this model and text")
    stored = package("safetensors.numpy").load_file(
        model_file(arguments.model, "model.safetensors")
    )
    tensors = {name.removeprefix("transformer."): tensor for name, tensor in stored.items()}

    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "cases", "w") as cases:
        for layer in layers(tensors, config, tokens[: arguments.tokens]):
            a, b = (str(folder / f"{layer.name}.{operand}.npy") for operand in "ab")
            package("numpy").save(a, layer.inputs)
            package("numpy").save(b, layer.weights)
            print(shlex.join(["--input-a", a, "--input-b", b, "--tag", layer.name]), file=cases)
    print(f"Run them with: gemmbench --cases {shlex.quote(str(folder / 'cases'))}")
    return 0


if __name__ == "__main__":
    execute(main)
