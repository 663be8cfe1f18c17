"""Copies a module in the other byte order: swap_bytes.py IN OUT"""

import array
import sys
from pathlib import Path

words = array.array("I", Path(sys.argv[1]).read_bytes())
words.byteswap()
Path(sys.argv[2]).write_bytes(words.tobytes())
