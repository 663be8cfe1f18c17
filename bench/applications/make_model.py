"""Writes a Llama model with random weights as a GGUF file, for llama-bench.

    make_model.py OUT.gguf [Q4_0 | Q8_0 | Q4_K | Q6_K | F16] [WIDTH] [LAYERS]

It has no tokenizer and says nothing sensible.
The defaults, Q4_0 768 8, give 63 million parameters. WIDTH is a multiple of 256.
"""

import random
import struct
import sys

VOCABULARY, HEAD, ALIGNMENT = 8192, 64, 32
# For each type: ggml's number, the weights and bytes of a block, and its half-precision scales by offset.
TYPES: dict[str, tuple[int, int, int, dict[int, float]]] = {
    "Q4_0": (2, 32, 18, {0: 0.005}),
    "Q8_0": (8, 32, 34, {0: 0.0003}),
    "Q4_K": (12, 256, 144, {0: 0.0001, 2: 0.00075}),
    "Q6_K": (14, 256, 210, {208: 0.00002}),
    "F16": (1, 1, 2, {}),
}
F32 = 0


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value)) + value.encode()


def entry(key: str, value: str | int | float) -> bytes:
    if isinstance(value, str):
        return text(key) + struct.pack("<I", 8) + text(value)
    return text(key) + (
        struct.pack("<II", 4, value) if isinstance(value, int) else struct.pack("<If", 6, value)
    )


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def weights(dice: random.Random, kind: str, count: int) -> bytes:
    _, per_block, size, scales = TYPES[kind]
    blocks = count // per_block
    data = bytearray(dice.randbytes(blocks * size))
    if kind == "F16":  # keep the sign and the mantissa, and fix the exponent at 2^-6
        data[1::2] = data[1::2].translate(bytes(high & 0x83 | 0x24 for high in range(256)))
    for offset, scale in scales.items():
        for at, byte in enumerate(struct.pack("<e", scale), offset):
            data[at::size] = bytes([byte]) * blocks
    return bytes(data)


def main(out: str, kind: str = "Q4_0", width_text: str = "768", layers_text: str = "8") -> None:
    width, layers, dice = int(width_text), int(layers_text), random.Random(1)
    hidden, heads = width * 8 // 3 // 256 * 256, width // HEAD
    settings: dict[str, str | int | float] = {
        "general.architecture": "llama",
        "tokenizer.ggml.model": "none",
        "llama.vocab_size": VOCABULARY,
        "llama.context_length": 2048,
        "llama.embedding_length": width,
        "llama.feed_forward_length": hidden,
        "llama.block_count": layers,
        "llama.attention.head_count": heads,
        "llama.attention.head_count_kv": 4,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "llama.rope.dimension_count": HEAD,
    }
    shapes = {"token_embd": [width, VOCABULARY], "output_norm": [width], "output": [width, VOCABULARY]}
    for layer in range(layers):
        parts = {
            "attn_norm": [width],
            "attn_q": [width, width],
            "attn_k": [width, 4 * HEAD],
            "attn_v": [width, 4 * HEAD],
            "attn_output": [width, width],
            "ffn_norm": [width],
            "ffn_gate": [width, hidden],
            "ffn_up": [width, hidden],
            "ffn_down": [hidden, width],
        }
        shapes.update({f"blk.{layer}.{name}": shape for name, shape in parts.items()})

    head = (
        b"GGUF"
        + struct.pack("<IQQ", 3, len(shapes), len(settings))
        + b"".join(entry(*pair) for pair in settings.items())
    )
    body = bytearray()
    for name, shape in shapes.items():
        norm = len(shape) == 1
        head += text(f"{name}.weight") + struct.pack(
            f"<I{len(shape)}QIQ", len(shape), *shape, F32 if norm else TYPES[kind][0], len(body)
        )
        body += padded(struct.pack("<f", 1) * width if norm else weights(dice, kind, shape[0] * shape[1]))
    with open(out, "wb") as file:
        file.write(padded(head) + body)


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
