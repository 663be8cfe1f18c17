# The front door to the CMake build. Each target first installs what it lacks, and says so.
#
#   make                     build/spry and build/libspry.a
#   make demo                optimize the examples
#   make test                every test; PRESET=sanitize runs them under ASan and UBSan
#   make conformance         others' tests on the interpreter, before and after -O
#   make bench [DIR=folder]  compare with spirv-opt; BENCH_FLAGS=--help lists more options
#   make soak [COUNT=1000 | SECONDS=60] [SEED=0]  try generated programs; SOAK_FLAGS=--help lists more
#   make fuzz [FORM=text] [SECONDS=60]  fuzz the binary reader, or the text one, and the passes
#   make lint                clang-format, clang-tidy, ruff and mypy
#   make install [PREFIX=/usr/local]

PRESET ?= test
PREFIX ?= /usr/local
CONFIGURE = cmake --log-level=WARNING --preset

.PHONY: all demo test conformance bench soak fuzz lint install clean
.NOTPARALLEL:

all:
	@tools/install.sh build
	@$(CONFIGURE) release -DSPRY_BENCH=OFF >/dev/null
	@cmake --build --preset release

demo: all
	build/spry opt -S --stats --time-passes examples -o build/demo
	@echo "The optimized modules are in build/demo."

test:
	@tools/install.sh test
	@$(CONFIGURE) $(PRESET) >/dev/null
	@cmake --build --preset $(PRESET)
	@ctest --preset $(PRESET) --parallel $$(nproc)

conformance: all
	@tools/install.sh conformance
	@PYTHONPATH=tests python3 -m conformance $(SUITES)

bench:
	@tools/install.sh bench
	@$(CONFIGURE) release -DSPRY_BENCH=ON >/dev/null
	@cmake --build --preset release
	@SPRY=build/spry SPRY_DRIVERS=build/drivers python3 bench/bench.py $(BENCH_FLAGS) $(if $(DIR),"$(DIR)")

soak:
	@tools/soak.sh $(if $(COUNT),--count $(COUNT)) $(if $(SECONDS),--seconds $(SECONDS)) $(if $(SEED),--seed $(SEED)) $(SOAK_FLAGS)

fuzz: all
	tools/fuzz.sh $(or $(FORM),binary) $(or $(SECONDS),60)

lint:
	@tools/install.sh lint
	@$(CONFIGURE) test >/dev/null
	@python3 tools/lint.py build/test

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build
