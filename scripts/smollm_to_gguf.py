"""Convert a SmolLM2 checkpoint from Hugging Face into a GGUF file for llama.cpp.

SmolLM2 has the Llama architecture. Matrices are stored as Q8_0 and vectors as 32-bit floats.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Read a safetensors file: the length of a JSON index, the index, then the data.

    The safetensors package cannot hand bfloat16 to NumPy, which has no such type.
    """
    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        index.pop("__metadata__", None)
        data_start = file.tell()
        for name, entry in index.items():
            if entry["dtype"] != "BF16":
                raise SystemExit(f"{path}: {name} is {entry['dtype']}, not BF16")
            start, end = entry["data_offsets"]
            file.seek(data_start + start)
            raw = np.frombuffer(file.read(end - start), dtype=np.uint8)
            yield name, gguf.dequantize(raw, gguf.GGMLQuantizationType.BF16).reshape(entry["shape"])


def interleave_heads(matrix: Tensor, head_size: int) -> Tensor:
    """Reorder a query or key projection's rows for llama.cpp's rotary embedding.

    Hugging Face rotates row i of a head with row i + head_size / 2; llama.cpp rotates neighbours.
    """
    half = head_size // 2
    order = [
        head + pair + side
        for head in range(0, len(matrix), head_size)
        for pair in range(half)
        for side in (0, half)
    ]
    return matrix[order]


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    types = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        types[added["id"]] = gguf.TokenType.CONTROL

    # llama.cpp's names for byte-level BPE, and for the way SmolLM splits text before it.
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(types)
    # The chat template writes the opening token itself.
    writer.add_add_bos_token(False)
    # The merges, the special tokens' ids and the chat template.
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source_name, tensor in read_tensors(checkpoint / "model.safetensors"):
        name = names[source_name.removesuffix(".weight")]
        if name.endswith((".attn_q", ".attn_k")):
            tensor = interleave_heads(tensor, head_size)
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        writer.add_tensor(f"{name}.weight", gguf.quantize(tensor, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the folder with model.safetensors")
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    arguments = parser.parse_args()

    config = read_json(arguments.checkpoint / "config.json")
    writer = gguf.GGUFWriter(arguments.output, arch="llama")
    add_architecture(writer, config)
    add_tokenizer(writer, arguments.checkpoint)
    add_weights(writer, arguments.checkpoint, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
