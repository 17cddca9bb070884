"""Messages of runtimes that only unusual builds and settings reach."""

import pytest

from harness import crash_program, crash_source, need, need_rust_from, report


def test_libstdcxx_debug_mode_error_is_the_printed_one():
    source = "#include <vector>\nint main(int argc, char **) { return std::vector<int>(3)[4 + argc]; }"
    folder = crash_source(source, "-D_GLIBCXX_DEBUG -s", cxx=True, name="words-debug-mode")
    place, _, error = report(folder / "core")["facts"]["abort.message"].partition(": ")
    printed = " ".join((folder / "output").read_text().split())
    assert "index 5" in error and error in printed and place in printed


RUST = """
use std::sync::{Arc, Barrier};
struct Stuck(Arc<Barrier>);
impl Drop for Stuck {
    fn drop(&mut self) {
        self.0.wait();
        loop { std::thread::park() }
    }
}
struct Rollback;
impl Drop for Rollback {
    fn drop(&mut self) { panic!("rollback of {} rows failed", std::env::args().count()) }
}
fn main() {
    let count = std::env::args().count();
    if cfg!(panic = "unwind") {
        let (ours, theirs) = { let both = Arc::new(Barrier::new(2)); (both.clone(), both) };
        std::thread::spawn(move || { let _stuck = Stuck(theirs); panic!("another thread's") });
        ours.wait();
        let _caught = std::panic::catch_unwind(|| panic!("caught {}", count));
    }
    if count > 1 { std::process::abort() }
    let _rollback = Rollback;
    panic!("commit of {} rows failed", count);
}"""


def rust_facts(flags, arguments=""):
    need("rustc")
    app = crash_program({"app.rs": RUST}, f"rustc --edition 2021 {flags} -o app app.rs", None,
                        name="words-rust-others") / "app"
    folder = crash_program({}, "", f"{app} {arguments}", name="words-rust-others-run", stack_kib=256)
    return report(folder / "core")["facts"]


@pytest.mark.parametrize("arguments, earlier", [("", "commit of 1 rows failed"), ("abort", None)])
def test_rust_panics_that_were_caught_or_are_another_threads_are_left_alone(arguments, earlier):
    assert rust_facts("", arguments).get("panic.earlier") == earlier


def test_rust_panic_with_the_hook_inlined():
    need_rust_from(81, "the message is not found in such a build from Rust 1.63")
    facts = rust_facts("-C opt-level=z -C lto -C panic=abort -C strip=symbols")
    assert facts["panic.message"] == "commit of 1 rows failed"
