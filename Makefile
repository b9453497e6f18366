# A thin front for the presets in CMakePresets.json. Every tool comes from the environment in .conda.
export PATH := $(CURDIR)/.conda/bin:$(PATH)
BIN := .conda/bin
CXX_FILES = $(shell find include src cli python tests bench examples web \
	-name '*.cpp' -o -name '*.hpp' -o -name '*.cu')

.PHONY: demo build test sanitize fuzz build-sanitized lint format bench chart environment configure
.PHONY: bench-networks test-strict test-arm package conda-package test-install
.PHONY: web serve test-web lint-web bench-web

demo: configure
	$(BIN)/cmake --build --preset release --target windrow_cli windrow_python
	mkdir -p build/demo
	cp "$$($(BIN)/python -c 'import skimage; print(skimage.data.data_dir)')/coffee.png" build/demo
	build/bin/windrow segment build/demo/coffee.png --denoise --count 500 -o build/demo/labels.png \
		--overlay build/demo/overlay.png --mean build/demo/mean.png
	@echo "The pictures are in $(CURDIR)/build/demo: look at overlay.png and mean.png."

build: configure
	$(BIN)/cmake --build --preset release

test: build
	$(BIN)/ctest --preset release
	$(BIN)/python -m pytest

# The same tests on a driver with WebGPU's default limits. Dawn then compiles the shaders they used.
test-strict: export VK_DRIVER_FILES = $(CURDIR)/build/strict_driver.json
test-strict: export WINDROW_SAVE_SHADERS = $(CURDIR)/build/shaders
test-strict: build/dawn
	rm -rf build/shaders && mkdir build/shaders
	PYTHONPATH=$(CURDIR)/$< $(MAKE) test
	STRICT_DRIVER_IDLE=1 PYTHONPATH=build/python:tests $(BIN)/python -m shaders.sweep
	PYTHONPATH=$<:tests $(BIN)/python -m shaders build/shaders

build/dawn: tests/shaders/requirements.txt | environment
	$(BIN)/python -m pip install --quiet --upgrade --target $@ -r $<
	touch $@

sanitize: build-sanitized
	$(BIN)/ctest --preset sanitize

test-arm: environment .arm/libraries/lib/libwgpu_native.so
	@scripts/make-environment tests/arm/tools.yml .arm/tools
	$(BIN)/cmake --preset arm
	$(BIN)/cmake --build --preset arm
	$(BIN)/ctest --preset arm

.arm/libraries/lib/libwgpu_native.so: tests/arm/make-libraries tests/arm/libraries.yml | environment
	$< .arm/libraries

FUZZ_SECONDS = 60
fuzz: build-sanitized
	for target in build/sanitize/bin/*_fuzz; do mkdir -p $$target.corpus && \
		$$target -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$$target. $$target.corpus || exit; done

build-sanitized: environment
	$(BIN)/cmake --preset sanitize
	$(BIN)/cmake --build --preset sanitize

# clang-tidy takes half the time with precompiled headers, which need the same flags for every file.
TIDY_FLAGS = -O0 -fPIC -pthread -fvisibility=default -DHWY_COMPILE_ONLY_STATIC
tidy = $(BIN)/clang++ -std=c++20 -DNDEBUG -ffp-contract=off $(TIDY_FLAGS) -isystem .conda/include \
		-fpch-instantiate-templates -c -x c++-header cmake/precompiled/$1.hpp -o build/$1.pch && \
	$(BIN)/python $(BIN)/run-clang-tidy -p build/lint -quiet '/($2)/.*(?<!embedded_shaders)\.cpp$$' \
		$(addprefix -extra-arg=,$(TIDY_FLAGS) -include-pch $(CURDIR)/build/$1.pch)

lint: environment
	$(BIN)/cmake --preset lint
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python scripts/check_layers.py
	$(call tidy,library,src|cli|python|bench|examples)
	$(call tidy,tests,tests)

format: environment
	@$(BIN)/clang-format -i $(CXX_FILES)
	$(BIN)/ruff format .

bench: configure build/peers
	$(BIN)/cmake --build --preset release --target windrow-bench windrow_cli windrow_python
	-if command -v nvcc && command -v nvidia-smi; then \
		$(BIN)/cmake -S bench/cub -B build/cub && $(BIN)/cmake --build build/cub; fi
	PYTHONPATH=build/python:build/peers $(BIN)/python bench/run.py --json build/bench.json $(BENCH_FLAGS)

bench-networks: configure build/peers
	$(BIN)/cmake --build --preset release --target run-network
	PYTHONPATH=build/peers $(BIN)/python bench/networks/compare.py --rrdb 23 --json build/networks.json $(MODELS)

chart: build/plotting
	PYTHONPATH=$< $(BIN)/python bench/chart.py build/bench.json docs/images/speed.svg

build/plotting: | environment
	$(BIN)/python -m pip install --quiet --target $@ matplotlib==3.11.2

# A peer that cannot be installed is shown as absent. fast-slic needs its build tools at hand.
build/peers: bench/requirements.txt | environment
	-$(BIN)/python -m pip install --quiet --upgrade --target $@ cython setuptools
	-PYTHONPATH=$@ $(BIN)/python -m pip install --quiet --upgrade --target $@ --no-deps \
		--no-build-isolation -r $<

package: environment
	@scripts/make-environment packaging/wheel.yml .wheel/oldest
	$(BIN)/python packaging/make_wheel.py

conda-package: environment
	$(BIN)/rattler-build build --recipe packaging/recipe.yaml --output-dir dist/conda -c conda-forge \
		--no-build-id --package-format conda:6

test-install: build
	$(BIN)/python -m pytest tests/install -m "" --durations=0 $(INSTALL_TESTS)

# The browser's tools are in an environment of their own, which only these targets make.
WEB_TOOLS = $(CURDIR)/.conda-web
web lint-web: export PATH := $(WEB_TOOLS)/bin:$(PATH)

web:
	@scripts/make-environment web/environment.yml .conda-web
	$(WEB_TOOLS)/bin/cmake -S web --preset web
	$(WEB_TOOLS)/bin/cmake --build build/web-objects

PORT = 8000
serve: web
	$(WEB_TOOLS)/bin/python -m http.server --bind localhost --directory build/web $(PORT)

# Needs `chromium` on the PATH. WEB_TESTS='-m "not slow"' leaves out what SwiftShader is slow at.
test-web: web configure build/playwright
	$(BIN)/cmake --build --preset release --target windrow_cli
	PYTHONPATH=build/playwright $(BIN)/python -m pytest web/tests -m "" $(WEB_TESTS)

bench-web: web configure build/playwright
	$(BIN)/cmake --build --preset release --target windrow_python
	PYTHONPATH=build/playwright:build/python $(BIN)/python web/tests/speed.py $(PICTURES)

build/playwright: web/tests/requirements.txt | environment
	$(BIN)/python -m pip install --quiet --upgrade --target $@ -r $<
	touch $@

lint-web: web environment
	printf '%s\n' web/*/*.cpp | xargs -P 2 -I FILE $(BIN)/clang-tidy --quiet \
		--header-filter='web/(bindings|platform)/.*' FILE -- @build/web-objects/clang_flags

configure: environment
	$(BIN)/cmake --preset release

environment:
	@scripts/make-environment
