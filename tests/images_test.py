"""What shaders get from images: native code and lavapipe against the interpreter, on seeded cases.

SPRY_IMAGE_ROUNDS=N   N times as many cases, and all of them on lavapipe too
SPRY_IMAGE_PROBE      the command that runs native code, in place of probe_spry
"""

import dataclasses
import functools
import itertools
import math
import os
import random
import struct
import unittest

from support import tools

ROUNDS = int(os.environ.get("SPRY_IMAGE_ROUNDS", "0"))
NATIVE = os.environ.get("SPRY_IMAGE_PROBE", "probe_spry")
QUERIES = 32
CLAMP_TO_EDGE = 2
RESULTS = [
    "size",
    "fetch",
    "lod",
    "lod-offset",
    "grad",
    "proj",
    "gather",
    "gather-offset",
    "gather-offsets",
    "fetch-offset",
]

UNORM, SNORM, UINT, SINT, SFLOAT, UFLOAT, SRGB, SHARED_EXPONENT = range(8)
SAMPLED, FILTERED, STORAGE, ATOMIC, BUFFER, DEPTH = (1 << bit for bit in range(6))

# The VkImageViewType, the axes of a layer, and whether it has layers.
SHAPES = {
    "1D": (0, 1, False),
    "2D": (1, 2, False),
    "3D": (2, 3, False),
    "Cube": (3, 2, False),
    "1DArray": (4, 1, True),
    "2DArray": (5, 2, True),
    "CubeArray": (6, 2, True),
    "Buffer": (0, 1, False),
    "2DMSArray": (5, 2, True),
}
SAMPLED_SHAPES = list(SHAPES)[:7]


@dataclasses.dataclass(frozen=True)
class Format:
    name: str
    number: int
    features: int
    bytes: int
    block: int
    numeric: int
    channels: tuple[tuple[int, int], ...]

    @property
    def prefix(self):
        return {UINT: "u", SINT: "i"}.get(self.numeric, "")


@functools.cache
def formats(feature):
    rows = [line.split() for line in tools.check("probe_spry").splitlines()]
    rows = [(name, [int(word) for word in words]) for name, *words in rows]
    every = [Format(name, *row[:5], tuple(zip(row[5::2], row[6::2], strict=True))) for name, row in rows]
    return [format for format in every if format.bytes and format.features & feature == feature]


def named(name):
    return next(format for format in formats(SAMPLED) if format.name == name)


@functools.cache
def folder():
    return tools.output_folder("images")


@functools.cache
def module(use, shape, prefix):
    _, axes, has_layers = SHAPES[shape]
    is_cube, is_storage = "Cube" in shape, use in ("storage", "atomic")
    at = "xyzw"[: axes + is_cube + has_layers]
    macros = {
        "IMAGE": f"{prefix}{'image' if is_storage else 'sampler'}{shape}{'Shadow' * (use == 'shadow')}",
        "TEXEL": f"{prefix}vec4",
        "AT": at,
        "WHOLE": at[:3],
        "STEP": "xyz"[: axes + is_cube],
        "OFFSET": not is_cube and "xyz"[:axes],
        "STORAGE": is_storage,
        "ATOMIC": use == "atomic" and f"r32{'ui' if prefix == 'u' else 'i'}",
        "SHADOW": use == "shadow"
        and (
            "query.at,query.reference" if len(at) == 4 else f"vec{len(at) + 1}(query.at.{at},query.reference)"
        ),
        "UNNORMALIZED": use == "unnormalized",
        "BUFFER": shape == "Buffer",
        "MULTISAMPLED": "MS" in shape,
        "GATHERS": axes == 2,
        "PROJECTS": not is_cube and not has_layers,
    }
    output = folder() / f"{use}-{prefix}{shape}.spv"
    options = [f"-D{name}={value}" for name, value in macros.items() if value]
    tools.check("glslang", "-V", *options, tools.ROOT / "tests" / "images" / "probe.comp", "-o", output)
    return output.read_bytes()


class Case:
    """A random image, sampler and queries. A wild one has any bits for texels, and any for coordinates."""

    def __init__(self, seed, use, shape, format, is_wild=False):
        self.name = f"{use}-{shape}-{format.name}-{seed}{'-wild' * is_wild}"
        self.use = "sampled" if use == "clamped" else use
        self.shape, self.format, self.is_wild = shape, format, is_wild
        self.random = random.Random(self.name)
        self.is_storage = use in ("storage", "atomic")
        self.choose_image()
        self.choose_sampler()
        if use == "clamped":
            self.size[0], self.filters, self.modes[0] = 4 * max(self.size), [1, 1, 1], CLAMP_TO_EDGE
        self.path = folder() / self.name
        self.write()

    def choose_image(self):
        pick = self.random.randint
        _, self.axes, has_layers = SHAPES[self.shape]
        self.size = [
            self.random.choice((1, 2, 8, pick(3, 20), pick(3, 20))) if axis < self.axes else 1
            for axis in range(3)
        ]
        self.layers = pick(1, 3) if has_layers else 1
        if self.format.block > 1:
            self.size[:2] = pick(9, 20), pick(9, 20)
        if "Cube" in self.shape:
            self.size[1], self.layers = self.size[0], 6 * self.layers
        self.samples = 4 if "MS" in self.shape else 1
        has_levels = self.use in ("sampled", "shadow") and self.shape in SAMPLED_SHAPES and pick(0, 3)
        self.levels = pick(1, max(self.size).bit_length()) if has_levels else 1
        is_swizzled = self.use == "sampled" and self.shape != "Buffer" and not pick(0, 2)
        self.swizzle = [pick(0, 6) * is_swizzled for _ in range(4)]

    def choose_sampler(self):
        pick = self.random.randint
        self.filters = [pick(0, 2) > 0 and bool(self.format.features & FILTERED) for _ in range(3)]
        self.modes = [pick(0, 4) for _ in range(3)]
        self.border = 0 if any(self.swizzle) else pick(0, 2)
        self.comparison = self.random.choice((0, 7, *range(1, 7), *range(1, 7)))
        self.lods = self.random.choice(((0, 0, 1000), (0, 0, 1000), (0.25, 0, 1.75), (-0.75, 0.25, 3)))
        if self.use == "unnormalized":
            self.filters, self.lods = [self.filters[0], self.filters[0], 0], (0, 0, 0)
            self.modes = [pick(2, 3) for _ in range(3)]

    def texels(self):
        format = self.format
        count = 0
        for level in range(self.levels):
            width, height, depth = (max(side >> level, 1) for side in self.size)
            count += math.ceil(width / format.block) * math.ceil(height / format.block) * depth
        count *= self.layers * self.samples
        if self.is_storage or format.block > 1 or format.numeric not in (SFLOAT, UFLOAT, SHARED_EXPONENT):
            return self.random.randbytes(count * format.bytes)
        if format.channels[0][1] == 32:
            floats = [self.random.random() for _ in range(count * format.bytes // 4)]
            return struct.pack(f"<{len(floats)}f", *floats)
        # Without the top bit of its exponent, a float is under 2.
        tops = [first + bits - 1 - (format.numeric == SFLOAT) for first, bits in format.channels if bits]
        mask = ~sum(1 << top for top in ([31] if format.numeric == SHARED_EXPONENT else tops))
        words = (self.random.getrandbits(8 * format.bytes) & mask for _ in range(count))
        return b"".join(word.to_bytes(format.bytes, "little") for word in words)

    def places(self):
        """No two are the same, so that no write meets another. Some are just outside the image, or far."""
        sides = [*self.size[: self.axes], self.layers, 1, 1][:3]
        inside = list(itertools.product(*map(range, sides)))
        self.random.shuffle(inside)
        for index in range(QUERIES):
            place = list(inside[index % len(inside)])
            if index % 4 == 3 or (self.is_storage and index >= len(inside)):
                axis = self.random.randrange(self.axes + (self.layers > 1))
                place[axis] = self.random.choice((-1, sides[axis], 1 << 16, 1 << 30, -(1 << 31)))
            yield place

    def written(self):
        numeric, channels = self.format.numeric, self.format.channels
        if self.is_wild:
            return self.random.randbytes(16)
        if numeric in (UINT, SINT):
            shifts = [
                (self.random.getrandbits(bits), (1 << bits >> 1) * (numeric == SINT)) for _, bits in channels
            ]
            return struct.pack("<4I", *((value - shift) % (1 << 32) for value, shift in shifts))
        return struct.pack("<4f", *(self.random.uniform(-1.2, 1.2) for _ in range(4)))

    def query(self, index, place):
        real, pick = self.random.uniform, self.random.randint
        is_cube = "Cube" in self.shape
        at = [real(-1, 1) if is_cube else real(*self.random.choice(((0, 1), (-1.5, 2.5)))) for _ in range(3)]
        at.append(real(0.5, 2))
        if is_cube:  # often near an edge or a corner
            at[:3] = [math.copysign(real(0.9, 1), part) if pick(0, 1) else part for part in at[:3]]
        if SHAPES[self.shape][2]:
            at[self.axes + is_cube] = real(-1, 4)
        is_in_row = index > QUERIES // 2  # as neighbouring pixels are
        if is_in_row:
            at = [self.previous[0] + real(0, 1.2) / self.size[0], *self.previous[1:]]
        self.previous = at[:] if index != QUERIES // 2 else [real(-0.1, 0.1), *at[1:]]
        if self.use == "unnormalized":
            at[:2] = [part * side for part, side in zip(at[:2], self.size[:2], strict=True)]
        scale = 2 ** real(-1, 3) / max(self.size)
        reals = [*at, *(real(-scale, scale) for _ in range(8))]
        lod = 0 if is_in_row else real(-1, self.levels + 0.5)
        if self.is_wild:
            specials = (math.nan, math.inf, -math.inf, 1e30, -3e9, 0, 0.5)
            *reals, lod = (self.random.choice(specials) for _ in range(13))
        level = self.random.choice((0, 0, 0, pick(0, self.levels - 1), pick(-1, self.levels), 40))
        words = struct.pack("<12f8i", *reals, *place, 0, pick(-8, 7), pick(-8, 7), 0, 0)
        sample = pick(0, 3) if pick(0, 7) else 4
        return words + self.written() + struct.pack("<2f2i", lod, real(-0.1, 1.1), level, sample)

    def write(self):
        format = self.format
        code, texels = module(self.use, self.shape, format.prefix), self.texels()
        queries = b"".join(itertools.starmap(self.query, enumerate(self.places())))
        descriptor = (4 + self.is_storage) if self.shape == "Buffer" else (1 + 2 * self.is_storage)
        words = [len(code), len(texels), len(queries), 16 * len(RESULTS) * QUERIES, QUERIES // 16]
        words += [
            descriptor,
            SHAPES[self.shape][0],
            format.number,
            format.features,
            format.bytes,
            format.block,
        ]
        words += [
            *self.size,
            self.layers,
            self.samples,
            self.levels,
            *self.swizzle,
            *self.filters,
            *self.modes,
        ]
        words += [self.border, self.use == "shadow", self.comparison, self.use == "unnormalized"]
        self.path.write_bytes(struct.pack(f"<{len(words)}I3f", *words, *self.lods) + code + texels + queries)

    def outcome(self, engine):
        """The four numbers of each result, and the texels; None if the engine lacks the format."""
        path = self.path.with_name(f"{self.name}.{engine}")
        if not path.exists():
            return None
        data, size = path.read_bytes(), 16 * len(RESULTS) * QUERIES
        return [data[at : at + 16] for at in range(0, size, 16)], data[size:]


def is_close(left, right, tolerance):
    if math.isnan(left) or math.isnan(right):
        return math.isnan(left) and math.isnan(right)
    return left == right or abs(left - right) <= tolerance * max(1, min(abs(left), abs(right)))


def channel_difference(format, left, right):
    """In units of the last bit."""
    one, other = int.from_bytes(left, "little"), int.from_bytes(right, "little")
    return max(
        abs((one >> first) % (1 << bits) - (other >> first) % (1 << bits)) for first, bits in format.channels
    )


def disagreement(case, engine, tolerance, texel_tolerance=0):
    """`tolerance` gives that of a result by its name, or None to pass over it."""
    expected, found = case.outcome("interp"), case.outcome(engine)
    if not found:
        return None
    for index, (left, right) in enumerate(zip(expected[0], found[0], strict=True)):
        name = RESULTS[index % len(RESULTS)]
        allowed = tolerance(case, name) if left != right else None
        if allowed is None:
            continue
        is_exact = name == "size" or case.format.prefix
        ours, theirs = (struct.unpack("<4i" if is_exact else "<4f", bytes) for bytes in (left, right))
        if is_exact or not all(map(is_close, ours, theirs, [allowed] * 4)):
            return f"{case.name}: {name} {index // len(RESULTS)} is {theirs} on {engine}, and not {ours}"
    size = case.format.bytes
    for at in range(0, len(expected[1]) if expected[1] != found[1] else 0, size):
        ours, theirs = expected[1][at : at + size], found[1][at : at + size]
        if channel_difference(case.format, ours, theirs) > texel_tolerance:
            return f"{case.name}: texel {at // size} is {theirs.hex()} on {engine}, and not {ours.hex()}"
    return None


def native_tolerance(case, name):
    if name in ("size", "fetch", "fetch-offset"):
        return 2e-7
    if case.is_wild:
        return None
    return 1e-2 if case.format.name.startswith("bc6h") else 2e-5


def lavapipe_tolerance(case, name):
    """Its weights have eight bits, and its logarithm of a gradient is up to 0.05 off."""
    if name != "grad":
        return 0.02
    return 0.15 if case.filters[2] and case.filters[0] == case.filters[1] else None


class Cases(unittest.TestCase):
    def setUp(self):
        tools.need("glslang", "probe_spry")

    def check(self, choices, judged_share=1):
        """`choices` are those of Case. Without ROUNDS, lavapipe gets one in `judged_share`."""
        cases = [Case(seed, *choice) for seed in range(ROUNDS or 1) for choice in choices]
        tools.check("probe_spry", "interp", *(case.path for case in cases))
        tools.check(NATIVE, "native", *(case.path for case in cases))
        self.assertTrue(all(case.outcome("interp") and case.outcome("native") for case in cases))
        tools.fail_on(disagreement(case, "native", native_tolerance) for case in cases)
        judged = [case for case in cases if not case.is_wild and case.samples == 1][
            :: 1 if ROUNDS else judged_share
        ]
        if not judged or NATIVE != "probe_spry":
            return
        with self.subTest("lavapipe"):
            tools.need_vulkan()
            tools.need_current_judges()
            tools.check("probe_vulkan", "lavapipe", *(case.path for case in judged))
            self.assertGreater(sum(bool(case.outcome("lavapipe")) for case in judged), len(judged) // 2)
            tools.fail_on(disagreement(case, "lavapipe", lavapipe_tolerance, 1) for case in judged)

    def test_every_format_is_sampled(self):
        self.check([("sampled", "2D", format) for format in formats(SAMPLED) if format.block == 1], 12)

    def test_every_compressed_format_is_sampled(self):
        self.check([("sampled", "2D", format) for format in formats(SAMPLED) if format.block > 1], 4)

    def test_every_format_is_read_and_written(self):
        self.check(
            [("storage", "2D", format, is_wild) for format in formats(STORAGE) for is_wild in (False, True)],
            6,
        )

    def test_every_format_of_a_texel_buffer(self):
        self.check(
            [(use, "Buffer", format) for format in formats(BUFFER) for use in ("sampled", "storage")], 15
        )

    def test_every_shape_is_sampled(self):
        names = (
            "r8_unorm",
            "r8g8_snorm",
            "r8g8b8a8_srgb",
            "r16g16b16a16_sfloat",
            "r32g32b32a32_sfloat",
            "r16_uint",
        )
        self.check([("sampled", shape, named(name)) for shape in SAMPLED_SHAPES for name in names], 5)

    def test_every_shape_is_written(self):
        self.check(
            [("storage", shape, named(name)) for shape in SHAPES for name in ("r8_unorm", "r32g32_sfloat")], 2
        )

    def test_samples_are_fetched(self):
        self.check([("sampled", "2DMSArray", named(name)) for name in ("r8g8b8a8_unorm", "d16_unorm")])

    def test_depths_are_compared(self):
        shapes = ("2D", "2DArray", "Cube", "CubeArray")
        self.check([("shadow", shape, format) for shape in shapes for format in formats(DEPTH)], 4)

    def test_coordinates_in_texels(self):
        names = ("r8_unorm", "r8g8_unorm", "b8g8r8a8_unorm", "r32_sfloat")
        self.check([("unnormalized", shape, named(name)) for shape in ("1D", "2D") for name in names], 3)

    def test_atomics(self):
        shapes = ("2D", "3D", "Buffer")
        self.check(
            [("atomic", shape, named(name)) for shape in shapes for name in ("r32_uint", "r32_sint")], 3
        )

    def test_rows_are_clamped_to_their_edges(self):
        names = ("r8_unorm", "r8g8_snorm", "r16_sfloat", "r8g8b8a8_unorm", "r32g32_sfloat")
        self.check([("clamped", shape, named(name)) for shape in ("2D", "3D") for name in names], 5)

    def test_any_coordinates_stay_in_the_image(self):
        self.check(
            [
                ("sampled", shape, named(name), True)
                for shape in SAMPLED_SHAPES
                for name in ("r8_unorm", "r32_sfloat")
            ]
        )


if __name__ == "__main__":
    tools.main()
