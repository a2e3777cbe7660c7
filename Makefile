# The everyday commands, over CMakePresets.json. Each first installs the packages that it lacks.
#
#   make            the unhitch command and the libraries, in build/
#   make demo       record a simulation, explain its slow frames, and open the viewer on it
#   make test       the tests
#   make test-all   also what is heavy: sanitizers, other compilers and other CPUs
#   make lint       formatting, static analysis and types
#   make bench      the figures beside their targets; ONLY="zone stats" picks some
#   make install    into PREFIX, under DESTDIR if that is set
#   make clean
#
# WERROR=1, or CI=true, makes warnings errors.

PREFIX ?= /usr/local
# The system's own Python is the one that sees the packaged modules.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

werror = $(if $(filter 1,$(WERROR))$(filter true,$(CI)),-Werror)
# Not $(abspath), which would split a name at its spaces.
absolute = $(if $(filter /%,$(firstword $1)),$1,$(CURDIR)/$1)
prefix = $(call absolute,$(if $(filter ~/%,$(PREFIX)),$(PREFIX:~/%=$(HOME)/%),$(PREFIX)))

c_files = $(shell find include src tests bench examples -name '*.[ch]' -o -name '*.[ch]pp')
python_files = $(shell find * -name build -prune -o -name node_modules -prune -o -name '*.py' -print)

# $(call need,GROUPS of scripts/packages.txt)
need = @PYTHON='$(PYTHON)' sh scripts/need-packages.sh build $1

# $(call configure,PRESET,OPTIONS)
configure = @CFLAGS='$(CFLAGS) $(werror)' cmake --preset $1 --log-level=WARNING $2 >/dev/null

# $(call build,PRESET,optional PARTS). The other parts are turned off, whatever the last target was.
define build
$(call configure,$1,$(foreach p,DEMO TESTS BENCH,-DUNHITCH_$p=$(if $(filter $p,$2),ON,OFF)))
@MAKEFLAGS=--no-print-directory cmake --build --preset $1 --parallel $(JOBS)
endef

# $(call check,PRESET,its FOLDER,ENVIRONMENT)
define check
$(call build,$1,DEMO TESTS)
$3 ctest --test-dir $2 --output-on-failure --parallel $(JOBS)
$3 UNHITCH_BUILD='$(CURDIR)/$2' $(PYTHON) -m pytest -q --numprocesses $(JOBS) --dist loadgroup tests
endef

# ThreadSanitizer cannot see inside GLib: the locks of its allocator, for one.
tsan_and_glib = G_SLICE=always-malloc TSAN_OPTIONS='suppressions="$(CURDIR)/tests/tsan.supp"'

# $(call tidy,FILES,OPTIONS)
tidy = @echo $1 | xargs -r -n 1 -P $(JOBS) clang-tidy-22 -p build/lint --quiet $2 \
    --warnings-as-errors='*' --extra-arg=-fno-caret-diagnostics --extra-arg='-I$(CURDIR)/include'

# $(call viewer,SCRIPT of viewer/package.json)
viewer = UNHITCH_BUILD='$(CURDIR)/build' npm --prefix viewer run --silent $1

# The viewer's tools, which building it does not need.
install_viewer_tools = @[ viewer/node_modules/.package-lock.json -nt viewer/package-lock.json ] || \
    npm --prefix viewer ci --ignore-scripts --no-audit --no-fund --loglevel=error

define check_viewer
$(install_viewer_tools)
$(call viewer,test)
$(call viewer,test:browser)
endef

.PHONY: all demo test test-all lint bench install clean
# The targets share build/, and the builds inside them are parallel already.
.NOTPARALLEL:

all:
	$(call need)
	$(call build,default)

demo:
	$(call need,demo)
	$(call build,default,DEMO)
	build/unhitch record --force -o build/demo.unhitch -- build/unhitch-demo
	@echo
	build/unhitch frames build/demo.unhitch
	@echo
	build/unhitch spikes build/demo.unhitch
	@echo
	@if [ -t 0 ] && [ -t 1 ] && [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ] && [ -z "$$CI" ]; then \
	    echo 'The viewer runs until Ctrl-C.'; exec build/unhitch view build/demo.unhitch; \
	else echo 'To look around: build/unhitch view build/demo.unhitch'; fi

test:
	$(call need,demo test)
	$(call check,default,build)
	$(check_viewer)

test-all:
	$(call need,demo test heavy)
	$(call check,default,build,UNHITCH_HEAVY=1)
	$(check_viewer)
	$(call check,asan,build/asan,UNHITCH_SANITIZER=asan)
	$(call check,tsan,build/tsan,UNHITCH_SANITIZER=tsan $(tsan_and_glib))

lint:
	$(call need,demo test lint)
	$(call configure,lint)
	@cmake --build build/lint --target uh_page >/dev/null
	@clang-format-22 --dry-run --Werror $(c_files)
	@flake8 --max-line-length=100 $(python_files)
	@mypy --strict --cache-dir=build/lint/mypy $(filter-out tests/%,$(python_files))
	$(install_viewer_tools)
	@$(call viewer,check)
	@$(call viewer,lint)
	$(call tidy,$(filter-out %_windows.c,$(filter %.c,$(c_files))))
	$(call tidy,$(filter %.cpp,$(c_files)),--extra-arg=-std=c++23)
	$(call tidy,$(filter %_windows.c,$(c_files)),--extra-arg=--target=x86_64-w64-mingw32)

bench:
	$(call need,bench)
	$(call build,default,BENCH)
	$(install_viewer_tools)
	@$(PYTHON) bench/run.py --build build $(ONLY)

install: all
	DESTDIR='$(if $(DESTDIR),$(call absolute,$(DESTDIR)))' cmake --install build --prefix '$(prefix)'

clean:
	rm -rf build viewer/node_modules
