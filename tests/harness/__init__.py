"""What the command-line tests share: running corewise, and making real cores."""

from .cases import Case, all_cases, case_folder
from .crashes import MATRIX, crash_program, crash_source, kernel_writes_cores
from .needs import need, need_rust_from
from .product import COREWISE, ROOT, corewise, crashed_thread, environment, names, report, rules_of

__all__ = [
    "COREWISE", "MATRIX", "ROOT", "Case", "all_cases", "case_folder", "corewise", "crash_program",
    "crash_source", "crashed_thread", "environment", "kernel_writes_cores", "names", "need",
    "need_rust_from", "report", "rules_of",
]
