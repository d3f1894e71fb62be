# Each target first installs the system packages that it needs. CONTRIBUTING.md has the details.

PREFIX ?= /usr/local
# Narrows `test`, `asan` and `tsan` to some suites, and `lint` and `format` to some paths.
ONLY ?=

.PHONY: build cuda test asan tsan lint format bench bench-gpu package install clean
.NOTPARALLEL:

build:
	@scripts/install-packages.sh build vscode
	@scripts/build.sh release caret kernels_library
	@scripts/vscode.sh vsix

# From then on, every build has the CUDA kernels.
cuda:
	@scripts/install-packages.sh build cuda
	@scripts/venv.sh cuda >/dev/null
	@scripts/build.sh release caret kernels_library

test:
	@scripts/install-packages.sh build test
	@scripts/run_tests.py $(ONLY)

asan tsan:
	@scripts/install-packages.sh build test
	@scripts/run_tests.py --preset $@ $(ONLY)

lint:
	@scripts/install-packages.sh build lint
	@scripts/lint.sh $(ONLY)

format:
	@scripts/install-packages.sh build lint
	@scripts/lint.sh --format $(ONLY)

bench: build
	@scripts/install-packages.sh bench
	@bench/run.sh

bench-gpu:
	@bench/gpu.sh

package: cuda build
	@scripts/install-packages.sh package
	@cpack --config build/CPackConfig.cmake -B "$$PWD/build/package"
	@mkdir -p dist
	@scripts/vscode.sh package
	@mv -v build/package/*.deb build/package/*.tar.gz build/package/*.vsix dist/

install: build
	@cmake --install build --strip --prefix "$(PREFIX)"

clean:
	rm -rf build build-asan build-tsan dist
