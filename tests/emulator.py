"""Crashes a program under qemu-user."""


def qemu_run(cpu, arguments):
    """Shell commands that leave the program's core as `core`. Until then a folder of that name keeps
    the kernel from dumping qemu itself."""
    return (f"mkdir core; (ulimit -S -c unlimited; qemu-{cpu} {arguments}); "
            "rmdir core; rm -f core.*; mv qemu_*.core core")
