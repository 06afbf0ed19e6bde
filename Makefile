# Short names for the CMake presets. ARGS goes to pdrt-train in `make run`.
.PHONY: build deps run test packages test-package test-python sanitize lint format bench clean

JOBS ?= $(shell nproc)
WERROR ?= $(if $(CI),ON,OFF)
CONFIGURE = cmake -DPDRT_WERROR=$(WERROR) --preset
WITH_PYTHON = -DPDRT_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/build/$(1)-env/bin/python"
C_FILES = $(shell git ls-files '*.c' '*.h' '*.inc' '*.cc' '*.cu')

build:
	$(CONFIGURE) release -DPDRT_BUILD_TESTS=OFF -DPDRT_BUILD_BENCHMARKS=OFF -DPDRT_BUILD_PYTHON=OFF
	cmake --build --preset release -j $(JOBS)

deps:
	@scripts/packages all

run:
	@scripts/packages run
	@$(MAKE) --no-print-directory build
	build/release/bin/pdrt-train $(ARGS)

test:
	@scripts/packages test
	$(CONFIGURE) release -DPDRT_BUILD_TESTS=ON
	cmake --build --preset release -j $(JOBS)
	ctest --preset release -j $(JOBS)

packages:
	@scripts/packages package
	$(CONFIGURE) release
	cmake --build --preset release -j $(JOBS)
	rm -rf build/release/packages
	cpack --config build/release/CPackConfig.cmake

test-package: packages
	tests/package/run build/release

test-python:
	@scripts/packages python
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/python/run

sanitize:
	@scripts/packages test
	$(CONFIGURE) sanitize
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize -j $(JOBS)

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
	$(CONFIGURE) release -DPDRT_BUILD_TESTS=ON -DPDRT_BUILD_BENCHMARKS=ON $(call WITH_PYTHON,scripts)
	cmake --build --preset release -j $(JOBS)
	python3 scripts/tidy.py build/release $(JOBS)

format:
	@$(MAKE) --no-print-directory build/scripts-env/ready
	@clang-format -i $(C_FILES)
	build/scripts-env/bin/ruff format

bench:
	@scripts/packages bench
	@$(MAKE) --no-print-directory build/bench-env/ready
	$(CONFIGURE) release -DPDRT_BUILD_BENCHMARKS=ON $(call WITH_PYTHON,bench)
	cmake --build --preset release -j $(JOBS)
	build/bench-env/bin/python bench/train.py
	build/bench-env/bin/python bench/vectors.py --json build/vectors.json --chart build/vectors.svg
	build/release/bench/overhead
	build/bench-env/bin/python bench/sweep.py
	PYTHONPATH=build/release/python build/bench-env/bin/python bench/evaluate.py
	PYTHONPATH=build/release/python build/bench-env/bin/python bench/embed.py

clean:
	rm -rf build
