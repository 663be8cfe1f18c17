"""Prints machine IR that unpacks so many values from one word, and only then adds them up."""

import sys

count = int(sys.argv[1])
print("target x86-64\nentry:\n%word:ymm = x86.vload $rbx, _, 1, 0\n%sum0:ymm = x86.vzero")
for index in range(count):
    print(f"%shifted{index}:ymm = x86.vpsrld %word, {index}")
    print(f"%float{index}:ymm = x86.vcvtdq2ps %shifted{index}")
for index in range(count):
    print(f"%sum{index + 1}:ymm = x86.vaddps %sum{index}, %float{index}")
print(f"x86.vstore $rbx, _, 1, 0, %sum{count}\nreturn")
