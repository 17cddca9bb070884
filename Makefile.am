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
libanalyzer_a_SOURCES = \
	analyzer/arch/aarch64.c \
	analyzer/arch/arch.c analyzer/arch/arch.h \
	analyzer/arch/arm.c \
	analyzer/arch/decode_aarch64.c \
	analyzer/arch/decode_arm.c \
	analyzer/arch/decode_ppc64.c \
	analyzer/arch/decode_riscv64.c \
	analyzer/arch/decode_s390x.c \
	analyzer/arch/decode_x86.c analyzer/arch/decode_x86.h \
	analyzer/arch/decoders.c analyzer/arch/decoders.h \
	analyzer/arch/descriptors.h \
	analyzer/arch/disassembler.c analyzer/arch/disassembler.h \
	analyzer/arch/effects.c analyzer/arch/effects.h \
	analyzer/arch/effects_aarch64.c \
	analyzer/arch/effects_arm.c \
	analyzer/arch/effects_decoders.h \
	analyzer/arch/effects_ppc64.c \
	analyzer/arch/effects_riscv.c \
	analyzer/arch/effects_s390x.c \
	analyzer/arch/effects_x86.c \
	analyzer/arch/i386.c \
	analyzer/arch/instruction.c analyzer/arch/instruction.h \
	analyzer/arch/linkage.c analyzer/arch/linkage.h \
	analyzer/arch/ppc64.c \
	analyzer/arch/registers.h \
	analyzer/arch/riscv64.c \
	analyzer/arch/s390x.c \
	analyzer/arch/syscalls.def \
	analyzer/arch/thumb.h \
	analyzer/arch/trap.c analyzer/arch/trap.h \
	analyzer/arch/x86_64.c \
	analyzer/base/arena.c analyzer/base/arena.h \
	analyzer/base/bytes.h \
	analyzer/base/compiler.h \
	analyzer/base/cursor.c analyzer/base/cursor.h \
	analyzer/base/error.c analyzer/base/error.h \
	analyzer/base/escape.c analyzer/base/escape.h \
	analyzer/base/file.c analyzer/base/file.h \
	analyzer/base/heap.c analyzer/base/heap.h \
	analyzer/base/huge_pages.c analyzer/base/huge_pages.h \
	analyzer/base/library.c analyzer/base/library.h \
	analyzer/base/limits.h \
	analyzer/base/map.c analyzer/base/map.h \
	analyzer/base/source.c analyzer/base/source.h \
	analyzer/base/staged_file.c analyzer/base/staged_file.h \
	analyzer/base/strings.c analyzer/base/strings.h \
	analyzer/base/text.c analyzer/base/text.h \
	analyzer/bucket/excerpt.c analyzer/bucket/excerpt.h \
	analyzer/bucket/grouping.c analyzer/bucket/grouping.h \
	analyzer/bucket/signature.c analyzer/bucket/signature.h \
	analyzer/bucket/similar.c analyzer/bucket/similar.h \
	analyzer/bucket/stable_name.c analyzer/bucket/stable_name.h \
	analyzer/cli/addr.c \
	analyzer/cli/analyze.c \
	analyzer/cli/bucket.c \
	analyzer/cli/collect.c \
	analyzer/cli/commands.h \
	analyzer/cli/doctor.c \
	analyzer/cli/gdb.c \
	analyzer/cli/help.c analyzer/cli/help.h \
	analyzer/cli/history.c analyzer/cli/history.h \
	analyzer/cli/options.c analyzer/cli/options.h \
	analyzer/cli/output.c analyzer/cli/output.h \
	analyzer/cli/progress.c analyzer/cli/progress.h \
	analyzer/cli/rules.c \
	analyzer/cli/run.c \
	analyzer/cli/syntax.c analyzer/cli/syntax.h \
	analyzer/core/apport.c analyzer/core/apport.h \
	analyzer/core/codec.c analyzer/core/codec.h \
	analyzer/core/core.c analyzer/core/core.h \
	analyzer/core/guards.c \
	analyzer/core/headers.c \
	analyzer/core/mappings.c \
	analyzer/core/notes.c \
	analyzer/core/origin.c \
	analyzer/core/reader.h \
	analyzer/core/siginfo.c \
	analyzer/core/store.c analyzer/core/store.h \
	analyzer/core/stream.c analyzer/core/stream.h \
	analyzer/core/truncation.c \
	analyzer/core/unpack.c analyzer/core/unpack.h \
	analyzer/facts/address.c analyzer/facts/address.h \
	analyzer/facts/address_copy.c \
	analyzer/facts/address_edge.c \
	analyzer/facts/address_freed.c \
	analyzer/facts/address_pointer.c \
	analyzer/facts/address_released.c \
	analyzer/facts/address_virtual.c \
	analyzer/facts/code_reading.c analyzer/facts/code_reading.h \
	analyzer/facts/facts.c analyzer/facts/facts.h \
	analyzer/facts/fault.c analyzer/facts/fault.h \
	analyzer/facts/fault_jump.c \
	analyzer/facts/frame_traits.c \
	analyzer/facts/frame_traits_code.c analyzer/facts/frame_traits_code.h \
	analyzer/facts/frame_traits_merged.c analyzer/facts/frame_traits_merged.h \
	analyzer/facts/frame_traits_prototype.c analyzer/facts/frame_traits_prototype.h \
	analyzer/facts/frame_traits_tail.c analyzer/facts/frame_traits_tail.h \
	analyzer/facts/function_scan.c analyzer/facts/function_scan.h \
	analyzer/facts/glibc_heap.c analyzer/facts/glibc_heap.h \
	analyzer/facts/halts.c \
	analyzer/facts/instruction.c \
	analyzer/facts/last_words.c \
	analyzer/facts/last_words/c_library.c \
	analyzer/facts/last_words/call_site.c analyzer/facts/last_words/call_site.h \
	analyzer/facts/last_words/cxx_library.c \
	analyzer/facts/last_words/exception.c analyzer/facts/last_words/exception.h \
	analyzer/facts/last_words/getter.c analyzer/facts/last_words/getter.h \
	analyzer/facts/last_words/glib_log.c \
	analyzer/facts/last_words/glibc.c \
	analyzer/facts/last_words/go.c \
	analyzer/facts/last_words/interpreters.c \
	analyzer/facts/last_words/outline.c analyzer/facts/last_words/outline.h \
	analyzer/facts/last_words/printed.c analyzer/facts/last_words/printed.h \
	analyzer/facts/last_words/readers.h \
	analyzer/facts/last_words/rust.c \
	analyzer/facts/last_words/rust_unwinding.c analyzer/facts/last_words/rust_unwinding.h \
	analyzer/facts/last_words/rust_value.c analyzer/facts/last_words/rust_value.h \
	analyzer/facts/last_words/sanitizer.c \
	analyzer/facts/last_words/scene.c analyzer/facts/last_words/scene.h \
	analyzer/facts/last_words/terminate.c \
	analyzer/facts/last_words/thread_sanitizer.c analyzer/facts/last_words/thread_sanitizer.h \
	analyzer/facts/last_words/thrower.c analyzer/facts/last_words/thrower.h \
	analyzer/facts/last_words/thrown.c analyzer/facts/last_words/thrown.h \
	analyzer/facts/last_words/type_info.c analyzer/facts/last_words/type_info.h \
	analyzer/facts/loader.c \
	analyzer/facts/process.c \
	analyzer/facts/register_origin.c analyzer/facts/register_origin.h \
	analyzer/facts/sender.c \
	analyzer/facts/signal.c \
	analyzer/facts/stack.c analyzer/facts/stack.h \
	analyzer/facts/stack_damage.c \
	analyzer/facts/stack_fall.c \
	analyzer/facts/stack_recursion.c \
	analyzer/facts/thumb.c \
	analyzer/facts/waiting_handler.c analyzer/facts/waiting_handler.h \
	analyzer/facts/waits.c \
	analyzer/facts/waits/deadlock.c analyzer/facts/waits/deadlock.h \
	analyzer/facts/waits/descriptor.c analyzer/facts/waits/descriptor.h \
	analyzer/facts/waits/futex.c analyzer/facts/waits/futex.h \
	analyzer/facts/waits/once.c analyzer/facts/waits/once.h \
	analyzer/history/database.c analyzer/history/database.h \
	analyzer/history/entries.c \
	analyzer/history/history.h \
	analyzer/history/rebucket.c \
	analyzer/history/record.c \
	analyzer/history/schema.c \
	analyzer/model/address.h \
	analyzer/model/attributes.def \
	analyzer/model/batch.c analyzer/model/batch.h \
	analyzer/model/crash.c analyzer/model/crash.h \
	analyzer/model/fact.c analyzer/model/fact.h \
	analyzer/model/facts/all.def \
	analyzer/model/facts/fault.def \
	analyzer/model/facts/last_words.def \
	analyzer/model/facts/process.def \
	analyzer/model/facts/runtimes.def \
	analyzer/model/facts/signal.def \
	analyzer/model/facts/stack.def \
	analyzer/model/facts/thumb.def \
	analyzer/model/facts/waits.def \
	analyzer/model/frame.c analyzer/model/frame.h \
	analyzer/model/history.h \
	analyzer/model/json_writer.c analyzer/model/json_writer.h \
	analyzer/model/report_json.h \
	analyzer/model/report_json_in.c \
	analyzer/model/report_json_out.c \
	analyzer/model/signal.c analyzer/model/signal.h \
	analyzer/model/value.c analyzer/model/value.h \
	analyzer/model/verdict.c analyzer/model/verdict.h \
	analyzer/modules/binary.c \
	analyzer/modules/core_image.c analyzer/modules/core_image.h \
	analyzer/modules/debug_file.c analyzer/modules/debug_file.h \
	analyzer/modules/debug_info.c analyzer/modules/debug_info.h \
	analyzer/modules/debug_package.c analyzer/modules/debug_package.h \
	analyzer/modules/debug_prefetch.c analyzer/modules/debug_prefetch.h \
	analyzer/modules/debug_search.c analyzer/modules/debug_search.h \
	analyzer/modules/debug_section.c analyzer/modules/debug_section.h \
	analyzer/modules/debug_split.c analyzer/modules/debug_split.h \
	analyzer/modules/debug_wrapper.c analyzer/modules/debug_wrapper.h \
	analyzer/modules/debuginfod.c analyzer/modules/debuginfod.h \
	analyzer/modules/describe.c \
	analyzer/modules/discovery.c analyzer/modules/discovery.h \
	analyzer/modules/elf_format.c analyzer/modules/elf_format.h \
	analyzer/modules/environment.c analyzer/modules/environment.h \
	analyzer/modules/finder.c analyzer/modules/finder.h \
	analyzer/modules/folder_index.c analyzer/modules/folder_index.h \
	analyzer/modules/function_range.c analyzer/modules/function_range.h \
	analyzer/modules/given_modules.c analyzer/modules/given_modules.h \
	analyzer/modules/image.c analyzer/modules/image.h \
	analyzer/modules/image_cache.c analyzer/modules/image_cache.h \
	analyzer/modules/jit.c analyzer/modules/jit.h \
	analyzer/modules/link_map.c analyzer/modules/link_map.h \
	analyzer/modules/loaded_header.c analyzer/modules/loaded_header.h \
	analyzer/modules/manifest.c analyzer/modules/manifest.h \
	analyzer/modules/mapped_modules.c analyzer/modules/mapped_modules.h \
	analyzer/modules/memory.c analyzer/modules/memory.h \
	analyzer/modules/module_list.c analyzer/modules/module_list.h \
	analyzer/modules/module_state.h \
	analyzer/modules/oversize.c analyzer/modules/oversize.h \
	analyzer/modules/process.c analyzer/modules/process.h \
	analyzer/modules/range_index.c analyzer/modules/range_index.h \
	analyzer/modules/region.c \
	analyzer/modules/symtab.c analyzer/modules/symtab.h \
	analyzer/modules/symtab_go.c analyzer/modules/symtab_go.h \
	analyzer/modules/symtab_plt.c analyzer/modules/symtab_plt.h \
	analyzer/modules/symtab_table.c analyzer/modules/symtab_table.h \
	analyzer/modules/sysroot.c analyzer/modules/sysroot.h \
	analyzer/modules/verify.c analyzer/modules/verify.h \
	analyzer/pipeline/address_lookup.c analyzer/pipeline/address_lookup.h \
	analyzer/pipeline/analyzer.c analyzer/pipeline/analyzer.h \
	analyzer/pipeline/batch.c analyzer/pipeline/batch.h \
	analyzer/pipeline/batch_inputs.c analyzer/pipeline/batch_inputs.h \
	analyzer/pipeline/batch_spool.c analyzer/pipeline/batch_spool.h \
	analyzer/pipeline/checkup.c analyzer/pipeline/checkup.h \
	analyzer/pipeline/clock.h \
	analyzer/pipeline/collect.c analyzer/pipeline/collect.h \
	analyzer/pipeline/core_crash.c analyzer/pipeline/core_crash.h \
	analyzer/pipeline/core_settings.c analyzer/pipeline/core_settings.h \
	analyzer/pipeline/core_watch.c analyzer/pipeline/core_watch.h \
	analyzer/pipeline/coredumpctl.c analyzer/pipeline/coredumpctl.h \
	analyzer/pipeline/family.c analyzer/pipeline/family.h \
	analyzer/pipeline/gdb_script.c analyzer/pipeline/gdb_script.h \
	analyzer/pipeline/harvest.c analyzer/pipeline/harvest.h \
	analyzer/pipeline/inspect.c analyzer/pipeline/inspect.h \
	analyzer/pipeline/log.c analyzer/pipeline/log.h \
	analyzer/pipeline/pool.c analyzer/pipeline/pool.h \
	analyzer/pipeline/saved.c analyzer/pipeline/saved.h \
	analyzer/pipeline/sparse_copy.c analyzer/pipeline/sparse_copy.h \
	analyzer/pipeline/supervisor.c analyzer/pipeline/supervisor.h \
	analyzer/report/address.c analyzer/report/address.h \
	analyzer/report/detail.c analyzer/report/detail.h \
	analyzer/report/formats.h \
	analyzer/report/history.c analyzer/report/history.h \
	analyzer/report/html.c \
	analyzer/report/html_assets.c analyzer/report/html_assets.h \
	analyzer/report/json_batch.c \
	analyzer/report/junit.c \
	analyzer/report/markdown.c \
	analyzer/report/page.c analyzer/report/page.h \
	analyzer/report/render.c analyzer/report/render.h \
	analyzer/report/stack_text.c analyzer/report/stack_text.h \
	analyzer/report/text.c \
	analyzer/report/threads_text.c \
	analyzer/report/wording.c analyzer/report/wording.h \
	analyzer/rules/culprit.c analyzer/rules/culprit.h \
	analyzer/rules/deferred.c analyzer/rules/deferred.h \
	analyzer/rules/digest.c analyzer/rules/digest.h \
	analyzer/rules/draft.c analyzer/rules/draft.h \
	analyzer/rules/evidence.c analyzer/rules/evidence.h \
	analyzer/rules/example.c analyzer/rules/example.h \
	analyzer/rules/judge.c analyzer/rules/judge.h \
	analyzer/rules/lexer.c analyzer/rules/lexer.h \
	analyzer/rules/link.c analyzer/rules/link.h \
	analyzer/rules/listing.c analyzer/rules/listing.h \
	analyzer/rules/log_lines.c analyzer/rules/log_lines.h \
	analyzer/rules/match.c analyzer/rules/match.h \
	analyzer/rules/match_stack.c analyzer/rules/match_stack.h \
	analyzer/rules/parse_example.c \
	analyzer/rules/parse_rule.c \
	analyzer/rules/parse_test.c \
	analyzer/rules/parse_value.c \
	analyzer/rules/parser.c analyzer/rules/parser.h \
	analyzer/rules/path.c analyzer/rules/path.h \
	analyzer/rules/regex.c analyzer/rules/regex.h \
	analyzer/rules/regex_filter.c analyzer/rules/regex_filter.h \
	analyzer/rules/rules.c analyzer/rules/rules.h \
	analyzer/rules/shipped.h \
	analyzer/rules/syntax.h \
	analyzer/rules/template.c analyzer/rules/template.h \
	analyzer/rules/why.c \
	analyzer/rules/witness.c analyzer/rules/witness.h \
	analyzer/symbols/approach.c analyzer/symbols/approach.h \
	analyzer/symbols/arguments.c analyzer/symbols/arguments.h \
	analyzer/symbols/code_place.c analyzer/symbols/code_place.h \
	analyzer/symbols/demangle.c analyzer/symbols/demangle.h \
	analyzer/symbols/entries.c analyzer/symbols/entries.h \
	analyzer/symbols/entry_value.c analyzer/symbols/entry_value.h \
	analyzer/symbols/lines.c analyzer/symbols/lines.h \
	analyzer/symbols/member_path.c analyzer/symbols/member_path.h \
	analyzer/symbols/named_object.c analyzer/symbols/named_object.h \
	analyzer/symbols/pointer_name.c analyzer/symbols/pointer_name.h \
	analyzer/symbols/scopes.c analyzer/symbols/scopes.h \
	analyzer/symbols/source_line.c \
	analyzer/symbols/symbolize.c analyzer/symbols/symbolize.h \
	analyzer/symbols/variables.c analyzer/symbols/variables.h \
	analyzer/traces/arguments.c analyzer/traces/arguments.h \
	analyzer/traces/frame_line.c analyzer/traces/frame_line.h \
	analyzer/traces/last_words.c \
	analyzer/traces/lines.c analyzer/traces/lines.h \
	analyzer/traces/names.c analyzer/traces/names.h \
	analyzer/traces/notices.c \
	analyzer/traces/patterns.c analyzer/traces/patterns.h \
	analyzer/traces/places.c \
	analyzer/traces/session.c analyzer/traces/session.h \
	analyzer/traces/signals.c \
	analyzer/traces/stacks.c \
	analyzer/traces/trace.c analyzer/traces/trace.h \
	analyzer/unwind/call.c analyzer/unwind/call.h \
	analyzer/unwind/cfi.c analyzer/unwind/cfi.h \
	analyzer/unwind/delivery.c analyzer/unwind/delivery.h \
	analyzer/unwind/disagreement.c analyzer/unwind/disagreement.h \
	analyzer/unwind/exidx.c analyzer/unwind/exidx.h \
	analyzer/unwind/explore.c analyzer/unwind/explore.h \
	analyzer/unwind/expression.c analyzer/unwind/expression.h \
	analyzer/unwind/fallback.c analyzer/unwind/fallback.h \
	analyzer/unwind/first_signal.c analyzer/unwind/first_signal.h \
	analyzer/unwind/fold.c analyzer/unwind/fold.h \
	analyzer/unwind/frame_record.c analyzer/unwind/frame_record.h \
	analyzer/unwind/go.c analyzer/unwind/go.h \
	analyzer/unwind/go_signal.c analyzer/unwind/go_signal.h \
	analyzer/unwind/inference.c analyzer/unwind/inference.h \
	analyzer/unwind/libunwind_engine.c analyzer/unwind/libunwind_engine.h \
	analyzer/unwind/occurrences.h \
	analyzer/unwind/outermost.c analyzer/unwind/outermost.h \
	analyzer/unwind/place.c analyzer/unwind/place.h \
	analyzer/unwind/prologue.c analyzer/unwind/prologue.h \
	analyzer/unwind/reader.c analyzer/unwind/reader.h \
	analyzer/unwind/row.c analyzer/unwind/row.h \
	analyzer/unwind/scan.c analyzer/unwind/scan.h \
	analyzer/unwind/signal_frame.c analyzer/unwind/signal_frame.h \
	analyzer/unwind/sprint.c analyzer/unwind/sprint.h \
	analyzer/unwind/step.c analyzer/unwind/step.h \
	analyzer/unwind/symbolic.c analyzer/unwind/symbolic.h \
	analyzer/unwind/unwind.c analyzer/unwind/unwind.h \
	analyzer/unwind/walk.c analyzer/unwind/walk.h

rulesdir = $(pkgdatadir)/signatures
dist_rules_DATA = \
	signatures/arm.rules \
	signatures/binding.rules \
	signatures/cpu.rules \
	signatures/cxx.rules \
	signatures/frames.rules \
	signatures/freed.rules \
	signatures/interpreters.rules \
	signatures/jumps.rules \
	signatures/libc.rules \
	signatures/mappings.rules \
	signatures/memory.rules \
	signatures/no-fault.rules \
	signatures/notes.rules \
	signatures/pin.rules \
	signatures/runtimes.rules \
	signatures/sanitizers.rules \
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
	docs/backtraces.md \
	docs/binaries.md \
	docs/buckets.md \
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
	docs/nightly.md \
	docs/performance.md \
	docs/pin.md \
	docs/rules.md \
	docs/run.md \
	docs/security.md \
	docs/support.md \
	docs/unwinding.md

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
	tests/fuzz/instruction \
	tests/fuzz/jit \
	tests/fuzz/module \
	tests/fuzz/package \
	tests/fuzz/report \
	tests/fuzz/rules \
	tests/fuzz/stable_name \
	tests/fuzz/trace \
	tests/fuzz/unwind

check_PROGRAMS = $(UNIT_TESTS) $(FUZZ_TARGETS)
TESTS = $(UNIT_TESTS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP;

# Set PYTEST_FLAGS to choose tests, as in: make check PYTEST_FLAGS='-k corpus'
check-local: corewise $(FUZZ_TARGETS)
	COREWISE=$(abs_builddir)/corewise PYTHONDONTWRITEBYTECODE=1 $(PYTEST) $(srcdir)/tests \
		-q -p no:cacheprovider --junitxml=pytest.xml $(PYTEST_FLAGS)

.PHONY: bench
bench: corewise
	$(PYTHON) $(srcdir)/tests/bench/run.py $(abs_builddir)/corewise bench-work $(BENCH_FLAGS)

# Distribution

EXTRA_DIST = bootstrap analyzer/rules/embed.sh docs/generate.sh corpus tests .packaging

# A build inside the source tree leaves its products in tests/.
dist-hook:
	cd $(distdir) && chmod -R u+w tests corpus && rm -f $(check_PROGRAMS) && \
	find tests corpus \( -name '*.o' -o -name '*.trs' -o -name 'test_*.log' -o -name .deps \
		-o -name .dirstamp -o -name __pycache__ \) -prune -exec rm -rf {} +

CLEANFILES = corewise-shared shipped_rules.c pytest.xml corewise_*.deb

clean-local:
	rm -rf test-work bench-work deb-work libcxx
