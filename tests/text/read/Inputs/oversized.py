"""Prints a module that is large in one respect: oversized.py SHAPE COUNT"""

import sys

shape, count = sys.argv[1], int(sys.argv[2])
print("""OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpDecorate %f LinkageAttributes "f" Export
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%pointer = OpTypePointer Function %uint
%type = OpTypeFunction %uint %uint %bool
%nest0 = OpTypeStruct %uint""")


def begin(name):
    print(f"%{name} = OpFunction %uint None %type\n%{name}_x = OpFunctionParameter %uint")
    print(f"%{name}_c = OpFunctionParameter %bool\n%{name}_entry = OpLabel")


for n in range(count if shape == "types" else 0):
    print(f"%nest{n + 1} = OpTypeStruct %nest{n}")

# Each function calls the next one twice; in a cycle the last calls the first.
for n in range(count if shape in ("doubling", "cycle") else 0):
    begin(f"g{n}")
    callee = f"%g{(n + 1) % count}"
    if shape == "doubling" and n == count - 1:
        print(f"%b{n} = OpIMul %uint %g{n}_x %g{n}_x")
    else:
        print(f"%a{n} = OpFunctionCall %uint {callee} %g{n}_x %g{n}_c")
        print(f"%b{n} = OpFunctionCall %uint {callee} %a{n} %g{n}_c")
    print(f"OpReturnValue %b{n}\nOpFunctionEnd")

# Many chains of doubling calls, each of which is small enough to inline.
for chain in range(count if shape == "chains" else 0):
    for n in range(16):
        name = f"h{chain}_{n}"
        begin(name)
        for copy in range(2 if n else 0):
            print(f"%{name}_{copy} = OpFunctionCall %uint %h{chain}_{n - 1} %{name}_x %{name}_c")
        print(f"OpReturnValue %{name}_x\nOpFunctionEnd")

begin("f")
print("%p0 = OpVariable %pointer Function\nOpStore %p0 %f_x")
for n in range(count if shape == "pointers" else 0):
    print(f"%p{n + 1} = OpCopyObject %pointer %p{n}")
for n in range(count if shape == "siblings" else 0):
    print(f"%q{n} = OpVariable %pointer Function")
for n in range(count if shape == "siblings" else 0):
    print(f"%p{n + 1} = OpCopyObject %pointer %q{n}")
# Ifs in a row, whose arms meet before the merge block.
for n in range(count if shape == "joins" else 0):
    print(f"OpSelectionMerge %merge{n} None\nOpBranchConditional %f_c %then{n} %join{n}")
    print(f"%then{n} = OpLabel\nOpBranch %join{n}\n%join{n} = OpLabel")
    print(f"OpBranch %merge{n}\n%merge{n} = OpLabel")
for chain in range(count if shape == "chains" else 0):
    print(f"%c{chain} = OpFunctionCall %uint %h{chain}_15 %f_x %f_c")
if shape == "doubling":
    print("%result = OpFunctionCall %uint %g0 %f_x %f_c")
else:
    print(f"%result = OpLoad %uint %p{count if shape == 'pointers' else 0}")
print("OpReturnValue %result\nOpFunctionEnd")
