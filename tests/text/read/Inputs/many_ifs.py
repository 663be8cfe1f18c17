"""Prints a module with many ifs: many_ifs.py nested|returns COUNT

`nested` is a shader with each if inside the last; `returns` is a kernel with a run of `if (...) return;`.
"""

import sys

is_nested, count = sys.argv[1] == "nested", int(sys.argv[2])
print("OpCapability Linkage")
if is_nested:
    print("OpCapability Shader\nOpMemoryModel Logical GLSL450")
else:
    print("OpCapability Kernel\nOpCapability Addresses\nOpMemoryModel Physical32 OpenCL")
print("""OpDecorate %f LinkageAttributes "f" Export
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%pointer = OpTypePointer Function %uint
%type = OpTypeFunction %uint %uint %pointer
%f = OpFunction %uint None %type
%x = OpFunctionParameter %uint
%p = OpFunctionParameter %pointer
%entry = OpLabel""")
for n in range(count):
    print(f"%value{n} = OpLoad %uint %p Volatile\n%less{n} = OpULessThan %bool %value{n} %x")
    if is_nested:
        print(f"OpSelectionMerge %after{n} None")
    print(f"OpBranchConditional %less{n} %then{n} %after{n}\n%then{n} = OpLabel")
    if not is_nested:
        print(f"OpReturnValue %value{n}\n%after{n} = OpLabel")
for n in reversed(range(count if is_nested else 0)):
    print(f"OpBranch %after{n}\n%after{n} = OpLabel")
print("OpReturnValue %x\nOpFunctionEnd")
