"""Prints machine IR that stores so many products as it makes them, and only then adds them up."""

import sys

count = int(sys.argv[1])
print("target x86-64\nentry:\n%sum0:ymm = x86.vload $rbx, _, 1, 0")
for index in range(count):
    print(f"%left{index}:ymm = x86.vload $rbx, _, 1, {64 * index}")
    print(f"%right{index}:ymm = x86.vload $rbx, _, 1, {64 * index + 32}")
    print(f"%product{index}:ymm = x86.vmulps %left{index}, %right{index}")
    print("x86.vstore $rbp, _, 1, 0, %sum0")
for index in range(count):
    print(f"%sum{index + 1}:ymm = x86.vaddps %sum{index}, %product{index}")
print(f"x86.vstore $rbx, _, 1, 0, %sum{count}\nx86.vstore $rbx, _, 1, 32, %sum0\nreturn")
