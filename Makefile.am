AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/analyzer \
	$(LINKED_CFLAGS) $(LOADED_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -I$(srcdir)/tests $(CMOCKA_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,now
ARFLAGS = cr

STRICT = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wformat=2 -Wvla -Wundef
if WERROR
STRICT += -Werror
endif

# The program

bin_PROGRAMS = corewise
corewise_SOURCES = analyzer/cli/main.c
corewise_CFLAGS = $(STRICT)
corewise_LDADD = libanalyzer.a $(PROGRAM_LIBS)

# For the Debian package, which should get the system's updates to its libraries.
EXTRA_PROGRAMS = corewise-shared
corewise_shared_SOURCES = $(corewise_SOURCES)
corewise_shared_CFLAGS = $(STRICT)
corewise_shared_LDADD = libanalyzer.a $(LINKED_LIBS)

noinst_LIBRARIES = libanalyzer.a
libanalyzer_a_CFLAGS = $(STRICT)
nodist_libanalyzer_a_SOURCES = shipped_rules.c
include analyzer/sources.am

rulesdir = $(pkgdatadir)/signatures
dist_rules_DATA = \
	signatures/arm.rules \
	signatures/binding.rules signatures/calls.rules \
	signatures/cpu.rules \
	signatures/cxx.rules \
	signatures/fatal.rules signatures/heap.rules signatures/frames.rules \
	signatures/freed.rules \
	signatures/instrumentation.rules signatures/interpreters.rules \
	signatures/jumps.rules \
	signatures/libc.rules \
	signatures/mappings.rules \
	signatures/memory.rules \
	signatures/messages.rules \
	signatures/no-fault.rules \
	signatures/notes.rules \
	signatures/pin.rules \
	signatures/runtimes.rules \
	signatures/sanitizers.rules \
	signatures/scripts.rules \
	signatures/stack.rules

shipped_rules.c: $(dist_rules_DATA) analyzer/rules/embed.sh
	$(AM_V_GEN)(cd $(srcdir) && sh analyzer/rules/embed.sh $(dist_rules_DATA)) >$@.new
	$(AM_V_at)mv $@.new $@

# The manual

dist_man1_MANS = docs/corewise.1
dist_doc_DATA = README.md LICENSE
manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/architecture.md \
	docs/archives.md \
	docs/backtraces.md \
	docs/binaries.md \
	docs/buckets.md \
	docs/building.md \
	docs/changelog.md \
	docs/command-line.md \
	docs/compatibility.md \
	docs/cpus.md \
	docs/debug-info.md \
	docs/developer.md \
	docs/diagnoses.md \
	docs/facts.md \
	docs/faults.md \
	docs/inputs.md \
	docs/json.md \
	docs/last-words.md \
	docs/limits.md \
	docs/minidumps.md \
	docs/nightly.md \
	docs/performance.md \
	docs/pin.md \
	docs/rules.md \
	docs/run.md \
	docs/security.md \
	docs/support.md \
	docs/unwinding.md docs/values.md docs/heap.md docs/scripts.md

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = analyzer/cli/completion/corewise
zshcompletiondir = $(datadir)/zsh/vendor-completions
dist_zshcompletion_DATA = analyzer/cli/completion/_corewise

# Rewrites the pages that are made from the rules, the facts and the limits.
.PHONY: docs
docs: corewise
	sh $(srcdir)/docs/generate.sh ./corewise $(srcdir)/docs

.PHONY: deb
deb: corewise corewise-shared
	MAKE='$(MAKE)' sh $(srcdir)/.packaging/deb.sh $(VERSION)

.PHONY: rpm
rpm: dist
	rpmbuild -D '_topdir $(abs_builddir)/rpm-work' -D '_sourcedir $(abs_builddir)' $(RPM_FLAGS) \
		-bb $(srcdir)/.packaging/corewise.spec
	cp rpm-work/RPMS/*/corewise-$(VERSION)-*.rpm .

# One file that needs no library. Distributions have Zydis only as a shared one.
.PHONY: static
static:
	test -f zydis/lib/libZydis.a || CC='$(CC)' sh $(srcdir)/.packaging/zydis.sh zydis
	mkdir -p static-work
	cd static-work && { test -f Makefile || $(abs_srcdir)/configure -q --enable-static-program CC='$(CC)' \
		CFLAGS='$(CFLAGS)' CPPFLAGS=-I$(abs_builddir)/zydis/include LDFLAGS=-L$(abs_builddir)/zydis/lib; }
	$(MAKE) -C static-work corewise
	strip -o corewise-static static-work/corewise

# Tests

check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = \
	tests/support/loaded_binary.c tests/support/loaded_binary.h \
	tests/support/replay.c \
	tests/support/synthetic_core.c tests/support/synthetic_core.h \
	tests/support/tiny_process.c tests/support/tiny_process.h \
	tests/support/unit.h

LDADD = libsupport.a libanalyzer.a $(LINKED_LIBS) $(LOADED_LIBS) $(CMOCKA_LIBS)

UNIT_TESTS = \
	tests/unit/test_containers \
	tests/unit/test_core \
	tests/unit/test_cursor \
	tests/unit/test_decode_x86 \
	tests/unit/test_decoders \
	tests/unit/test_demangle \
	tests/unit/test_escape \
	tests/unit/test_exidx \
	tests/unit/test_expression \
	tests/unit/test_frame \
	tests/unit/test_limits \
	tests/unit/test_matcher \
	tests/unit/test_pool \
	tests/unit/test_range_index \
	tests/unit/test_signal_codes \
	tests/unit/test_stable_name \
	tests/unit/test_trace_names \
	tests/unit/test_unpack

# Linked with tests/support/replay.c, each replays the inputs that it is given.
FUZZ_TARGETS = \
	tests/fuzz/altered \
	tests/fuzz/container \
	tests/fuzz/core \
	tests/fuzz/demangle \
	tests/fuzz/dwarf \
	tests/fuzz/formula \
	tests/fuzz/instruction \
	tests/fuzz/jit \
	tests/fuzz/module \
	tests/fuzz/package \
	tests/fuzz/report \
	tests/fuzz/rules \
	tests/fuzz/stable_name \
	tests/fuzz/trace \
	tests/fuzz/unwind \
	tests/fuzz/wording

check_PROGRAMS = $(UNIT_TESTS) $(FUZZ_TARGETS) tests/support/describe_code
TESTS = $(UNIT_TESTS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP;

# Set PYTEST_FLAGS to choose tests, as in: make check PYTEST_FLAGS='-k corpus'
check-local: corewise $(FUZZ_TARGETS) tests/support/describe_code
	COREWISE=$(abs_builddir)/corewise PYTHONDONTWRITEBYTECODE=1 $(PYTEST) $(srcdir)/tests \
		-q -p no:cacheprovider --junitxml=pytest.xml $(PYTEST_FLAGS)

.PHONY: bench
bench: corewise
	$(PYTHON) $(srcdir)/tests/bench/run.py $(abs_builddir)/corewise bench-work $(BENCH_FLAGS)

.PHONY: field
field: corewise
	$(PYTHON) $(srcdir)/corpus/field/score.py corewise field-work $(FIELD_FLAGS)

.PHONY: servers
servers: corewise
	$(PYTHON) $(srcdir)/corpus/field/servers.py ./corewise $(SERVERS_FLAGS)

.PHONY: mutants
mutants: corewise
	$(PYTHON) -B $(srcdir)/corpus/mutants/make.py mutants-work $(MUTANTS_FLAGS)
	$(PYTHON) -B $(srcdir)/corpus/mutants/score.py ./corewise mutants-work -v

# Distribution

EXTRA_DIST = bootstrap analyzer/rules/embed.sh docs/generate.sh corpus tests .packaging

# A build inside the source tree leaves its products in tests/.
dist-hook:
	cd $(distdir) && chmod -R u+w tests corpus && rm -f $(check_PROGRAMS) && \
	find tests corpus \( -name '*.o' -o -name '*.trs' -o -name 'test_*.log' -o -name .deps \
		-o -name .dirstamp -o -name __pycache__ \) -prune -exec rm -rf {} +

CLEANFILES = corewise-shared shipped_rules.c pytest.xml corewise_*.deb corewise-*.rpm corewise-static

clean-local:
	rm -rf test-work bench-work field-work mutants-work deb-work rpm-work static-work libcxx
