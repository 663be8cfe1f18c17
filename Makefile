# The front door to the CMake build. Each target first installs what it lacks, and says so.
#
#   make                     build/spry, build/spry-opt, the libraries and the Vulkan driver
#   make demo                optimize the examples
#   make test                every test; PRESET=sanitize runs them under ASan and UBSan, and PRESET=threads
#                            those of the runtime under ThreadSanitizer
#   make lint                clang-format, clang-tidy, ruff, mypy, eslint and tsc
#   make install [PREFIX=/usr/local]
#
# These take minutes or more:
#
#   make bench [DIR=folder] [PARTS=...]  compare with the peers; docs/performance.md lists the parts
#   make clients [ROWS=...] [CLIENTS_FLAGS=--help]  llama.cpp, WebGPU, VkFFT and FFmpeg on the driver, beside lavapipe
#   make conformance [SUITES=...]        others' tests on the interpreter, natively and on the simulator
#   make conformance-r600                piglit on the Evergreen simulator, from llc and from Spry
#   make soak [COUNT=1000 | SECONDS=60] [SEED=0]  try generated programs; SOAK_FLAGS=--help lists more
#                                        (this and conformance also run under qemu, unless MACHINES=host)
#   make fuzz [FORM=text] [SECONDS=60]   fuzz the binary reader, or the text one, and the passes
#   make cross [PLATFORMS=...] [DIR=folder]  build for other platforms, test there, and compare their bytes
#   make packages                        fill build/packages/, and use Spry from each package

PRESET ?= test
PREFIX ?= /usr/local
PARTS ?= optimizer validate $(if $(DIR),,scaling native passes r600)
PLATFORMS ?= windows aarch64 wasm macos
BUILD_TYPE ?= Release
# Flags for the soak may name judges that only this machine has.
MACHINES ?= host $(if $(SOAK_FLAGS),,aarch64)
CONFIGURE = cmake --log-level=WARNING --preset

.PHONY: all demo test conformance conformance-r600 bench clients soak fuzz cross cross-builds packages lint install clean
.NOTPARALLEL:

all:
	@tools/install.sh build
	@$(CONFIGURE) release -DSPRY_BENCH=OFF >/dev/null
	@cmake --build --preset release

demo:
	@tools/install.sh build
	@echo "Building into build/ ..."
	@mkdir -p build && $(MAKE) all >build/demo.log 2>&1 || { cat build/demo.log; exit 1; }
	build/spry opt -S --stats --time-passes examples -o build/demo
	@echo "The optimized modules are in build/demo."

test:
	@tools/install.sh test
	@$(CONFIGURE) $(PRESET) >/dev/null
	@cmake --build --preset $(PRESET)
	@ctest --preset $(PRESET) --parallel $$(nproc)

conformance: all
	@tools/install.sh conformance
	@$(if $(filter host,$(MACHINES)),PYTHONPATH=tests python3 -m conformance $(SUITES))
	@$(if $(filter aarch64,$(MACHINES)),tools/on_aarch64.sh conformance $(SUITES))

conformance-r600: all
	@tools/install.sh conformance
	@PYTHONPATH=tests python3 -m evergreen

bench:
	@tools/install.sh bench
	@$(if $(filter clients,$(PARTS)),tools/install.sh clients)
	@$(CONFIGURE) release -DSPRY_BENCH=ON >/dev/null
	@cmake --build --preset release
	@for part in $(patsubst scaling,scaling compile_scaling,$(subst optimizer,bench,$(PARTS))); do \
	    python3 bench/$$part.py $(BENCH_FLAGS) $(if $(DIR),"$(DIR)") || exit; \
	done
	@python3 bench/chart.py

clients:
	@tools/install.sh clients
	@$(CONFIGURE) release -DSPRY_BENCH=ON >/dev/null
	@cmake --build --preset release
	@python3 bench/show_clients.py $(ROWS) $(CLIENTS_FLAGS)

SOAK_OPTIONS = $(if $(COUNT),--count $(COUNT)) $(if $(SECONDS),--seconds $(SECONDS)) $(if $(SEED),--seed $(SEED)) $(SOAK_FLAGS)
soak:
	@$(if $(filter host,$(MACHINES)),tools/soak.sh $(SOAK_OPTIONS))
	@$(if $(filter aarch64,$(MACHINES)),tools/on_aarch64.sh soak $(SOAK_OPTIONS))

fuzz: all
	tools/fuzz.sh $(or $(FORM),binary) $(or $(SECONDS),60)

# With NATIVE=path the platforms are compared with that `spry`, and none is built.
cross: $(if $(NATIVE),,all) cross-builds
	@SPRY="$(or $(NATIVE),build/spry)" PYTHONPATH=tests python3 -m platforms $(PLATFORMS) $(if $(DIR),--modules "$(DIR)")

cross-builds:
	@tools/build_platforms.sh $(BUILD_TYPE) $(PLATFORMS)

packages: all
	@tools/install.sh packages
	@tools/build_platforms.sh $(BUILD_TYPE) windows aarch64 wasm
	@tools/make_packages.sh
	@PYTHONPATH=tests python3 -m platforms.packages

lint:
	@tools/install.sh lint
	@$(CONFIGURE) test >/dev/null
	@python3 tools/lint.py build/test

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build
