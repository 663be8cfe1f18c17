"""The interpreter converts 64-bit integers exactly, though it computes with doubles."""

import random
import struct
import unittest

from support import tools

FOLDER = tools.output_folder("conversions")
KERNEL = """OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability Float64
OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %main "main" %id
OpDecorate %id BuiltIn GlobalInvocationId OpDecorate %result {decoration}
%void = OpTypeVoid %long = OpTypeInt 64 0 %int = OpTypeInt 32 0
%float = OpTypeFloat 32 %double = OpTypeFloat 64
%long3 = OpTypeVector %long 3 %to_id = OpTypePointer Input %long3 %id = OpVariable %to_id Input
%to_in = OpTypePointer CrossWorkgroup %{source} %to_out = OpTypePointer CrossWorkgroup %{result}
%signature = OpTypeFunction %void %to_in %to_out
%main = OpFunction %void None %signature %in = OpFunctionParameter %to_in %out = OpFunctionParameter %to_out
%start = OpLabel %ids = OpLoad %long3 %id %index = OpCompositeExtract %long %ids 0
%from = OpPtrAccessChain %to_in %in %index %to = OpPtrAccessChain %to_out %out %index
%value = OpLoad %{source} %from %result = {opcode} %{result} %value OpStore %to %result
OpReturn OpFunctionEnd"""
TYPES = {"q": "long", "Q": "long", "i": "int", "f": "float", "d": "double"}


def convert(opcode, decoration, source, result, values):
    """`source` and `result` are letters of `struct`."""
    text = KERNEL.format(opcode=opcode, decoration=decoration, source=TYPES[source], result=TYPES[result])
    (FOLDER / "kernel").write_text(text)
    (FOLDER / "in").write_bytes(struct.pack(f"<{len(values)}{source}", *values))
    (FOLDER / "out").write_bytes(bytes(len(values) * struct.calcsize(result)))
    launch = f"--engine=interp --groups {len(values)},1,1 --local 1 --arg buffer:in --arg buffer:out:out"
    tools.check("spry", "run", "kernel", *launch.split(), cwd=FOLDER)
    return list(struct.unpack(f"<{len(values)}{result}", (FOLDER / "out").read_bytes()))


def rounded(value, digits, mode):
    unit = 1 << max(abs(value).bit_length() - digits, 0)
    below, above = value // unit * unit, -(-value // unit) * unit
    nearest = min(below, above, key=lambda each: (abs(each - value), each // unit % 2))
    return {"RTN": below, "RTP": above, "RTZ": min(below, above, key=abs), "RTE": nearest}[mode]


class Conversions(unittest.TestCase):
    def test_integers_round_once_in_each_mode(self):
        numbers = random.Random(0)
        for result, digits in (("f", 24), ("d", 53)):
            ties = [(numbers.getrandbits(digits) | 1 << digits - 1) * 2 + 1 for _ in range(8)]
            shifts = (0, 1, 62 - digits)
            near = [
                0,
                1,
                2**63 - 1,
                *((tie << by) + off for tie in ties for by in shifts for off in (-1, 0, 1)),
            ]
            for opcode, source, values in (
                ("OpConvertUToF", "Q", [*near, *(2 * each + 1 for each in near)]),
                ("OpConvertSToF", "q", [*near, *(-each for each in near), -(2**63)]),
            ):
                for mode in ("RTE", "RTZ", "RTP", "RTN"):
                    with self.subTest(opcode, result=result, mode=mode):
                        found = convert(opcode, f"FPRoundingMode {mode}", source, result, values)
                        self.assertEqual(found, [rounded(each, digits, mode) for each in values])

    def test_saturation(self):
        reals = [0.0, -1.5, 2.0**63 - 1024, 2.0**63, 2.0**64, -(2.0**63), -(2.0**64)]
        integers = [0, -1, 2**31, -(2**31), -(2**31) - 1, 2**63 - 1, -(2**63)]
        for opcode, source, result, values, least, most in (
            ("OpConvertFToS", "d", "q", reals, -(2**63), 2**63 - 1),
            ("OpConvertFToU", "d", "Q", reals, 0, 2**64 - 1),
            ("OpSConvert", "q", "i", integers, -(2**31), 2**31 - 1),
        ):
            with self.subTest(opcode):
                found = convert(opcode, "SaturatedConversion", source, result, values)
                self.assertEqual(found, [min(max(int(each), least), most) for each in values])


if __name__ == "__main__":
    tools.main()
