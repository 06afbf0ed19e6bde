# Short names for the CMake presets. ARGS goes to pdrt-train in `make run`.
.PHONY: build deps run test packages test-package test-python test-aarch64 sanitize \
        sanitize-threads fuzz abi abi-baseline coverage lint format bench clean

JOBS ?= $(shell nproc)
WERROR ?= $(if $(CI),ON,OFF)
CONFIGURE = cmake -DPDRT_WERROR=$(WERROR) --preset
WITH_PYTHON = -DPDRT_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/build/$(1)-env/bin/python"
C_FILES = $(shell git ls-files '*.c' '*.h' '*.inc' '*.cc' '*.cu')
ABI = tests/abi/baseline.txt \
      $(addprefix build/release/lib/,libpdrt.so libpdrt_mpi.so pdrt/libpdrt_cpu.so)

# $(call compile,PRESET,CONFIGURE_OPTIONS,TARGETS)
define compile
$(CONFIGURE) $(1) $(2)
cmake --build --preset $(1) -j $(JOBS) $(addprefix --target ,$(3))
endef

build:
	$(call compile,release,-DPDRT_BUILD_TESTS=OFF -DPDRT_BUILD_BENCHMARKS=OFF -DPDRT_BUILD_PYTHON=OFF)

deps:
	@scripts/packages all

run:
	@scripts/packages run
	@$(MAKE) --no-print-directory build
	build/release/bin/pdrt-train $(ARGS)

test:
	@scripts/packages test
	$(call compile,release,-DPDRT_BUILD_TESTS=ON)
	ctest --preset release -j $(JOBS)

packages:
	@scripts/packages package
	$(call compile,release)
	rm -rf build/release/packages
	cpack --config build/release/CPackConfig.cmake

test-package: packages
	tests/package/run build/release

test-python:
	@scripts/packages python
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/python/run

sanitize:
	@scripts/packages test
	$(call compile,sanitize)
	ctest --preset sanitize -j $(JOBS)

sanitize-threads:
	@scripts/packages clang
	$(call compile,sanitize-threads)
	ctest --preset sanitize-threads -j $(JOBS)

FUZZ_SECONDS ?= 600
fuzz:
	@scripts/packages clang
	$(call compile,fuzz,,fuzzers)
	tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(READERS)

test-aarch64:
	@scripts/packages aarch64
	@$(MAKE) --no-print-directory build/aarch64-sysroot/ready
	$(call compile,release,,pdrt-train pdrt_cpu)
	$(call compile,aarch64)
	tests/aarch64/run build/aarch64 build/aarch64-sysroot build/release

build/aarch64-sysroot/ready: scripts/aarch64-sysroot
	$< $(@D)
	touch $@

abi:
	@scripts/packages abi
	$(call compile,release,,pdrt_mpi pdrt_cpu)
	python3 scripts/abi.py check $(ABI)
	python3 tests/abi/verdicts_test.py

abi-baseline:
	@scripts/packages abi
	$(call compile,release,,pdrt_mpi pdrt_cpu)
	python3 scripts/abi.py renew $(ABI)

coverage:
	@scripts/packages coverage
	$(call compile,coverage)
	find build/coverage -name '*.gcda' -delete
	ctest --preset coverage -j $(JOBS)
	mkdir -p build/coverage/report
	gcovr -j $(JOBS) --filter core/ --filter backends/ --print-summary \
	  --txt build/coverage/report/lines.txt --html-details build/coverage/report/index.html \
	  build/coverage/core build/coverage/backends

# A Python environment under build/, from a list of requirements.
build/%-env/ready: %/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

lint:
	@scripts/packages lint
	@$(MAKE) --no-print-directory build/scripts-env/ready
	@clang-format --dry-run --Werror $(C_FILES)
	python3 scripts/check_layers.py
	build/scripts-env/bin/ruff check
	build/scripts-env/bin/ruff format --check
	build/scripts-env/bin/mypy
	$(call compile,release,-DPDRT_BUILD_TESTS=ON -DPDRT_BUILD_BENCHMARKS=ON $(call WITH_PYTHON,scripts))
	python3 scripts/tidy.py build/release $(JOBS)

format:
	@$(MAKE) --no-print-directory build/scripts-env/ready
	@clang-format -i $(C_FILES)
	build/scripts-env/bin/ruff format

# DATA may name a folder of recorded traces and plans; see docs/performance.md.
BENCH = PYTHONPATH=build/release/python build/bench-env/bin/python
bench:
	@scripts/packages bench
	@$(MAKE) --no-print-directory build/bench-env/ready
	$(call compile,release,-DPDRT_BUILD_BENCHMARKS=ON $(call WITH_PYTHON,bench))
	$(BENCH) bench/train.py
	$(BENCH) bench/vectors.py --json build/vectors.json --chart build/vectors.svg
	$(BENCH) bench/sweep.py
	$(BENCH) bench/sweep.py --interface python
	$(BENCH) bench/evaluate.py
	$(BENCH) bench/embed.py
	build/release/bench/overhead
	build/release/bench/scope
	$(BENCH) bench/allocator_traces.py build/logs
	build/release/bench/allocator $(if $(DATA),$(DATA)/traces/*.csv) build/logs/*.csv
	$(BENCH) bench/plan.py $(if $(DATA),$(DATA)/plan)

clean:
	rm -rf build
