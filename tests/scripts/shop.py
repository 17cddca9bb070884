"""Prints its own traceback as FRAME lines, and then fails in the way that its argument names."""
import ctypes
import os
import sys
import threading
import time
import traceback

native = ctypes.CDLL("./native.so")


def tell():
    for frame in reversed(traceback.extract_stack()[:-1]):
        file = os.path.basename(frame.filename)
        print("FRAME", frame.name, file, frame.lineno, sep="|", flush=True)


def größe(count=3, label="café"):
    (tell(), native.fault())


def measure():
    (tell(), ctypes.CDLL(None).strlen(None))


class Till:
    def __init__(self):
        for _ in (step() for step in [größe]):
            pass


def descend():
    native.visit(ctypes.CFUNCTYPE(ctypes.c_int)(descend))


def hold():
    native.lock_gate()
    time.sleep(0.2)


def deadlock():
    threading.Thread(target=hold).start()
    time.sleep(0.1)
    os.system(f"(sleep 0.5; kill -ABRT {os.getpid()}) &")
    ctypes.PyDLL("./native.so").lock_gate()


def main(mode):
    if mode == "callback":
        native.visit(ctypes.CFUNCTYPE(ctypes.c_int)(Till))
    elif mode == "thread":
        threading.Thread(target=größe).start()
    elif mode == "abort":
        (tell(), os.abort())
    else:
        sys.setrecursionlimit(10 ** 6)
        globals()[mode]()


main(sys.argv[1])
