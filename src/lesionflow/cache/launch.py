"""Starting a rule's script at the least cost: `python -m lesionflow.cache.launch SCRIPT PACK`."""

import gc
import runpy
import signal
import sys

# These act only if set before the job starts. One BLAS thread, so that no result depends on the number of cores;
# and glibc keeps a fold's arrays for the next fold, where it would hand them back and fault them in again.
ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
ENVIRONMENT |= {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


def main() -> None:
    """Searching the imported modules for garbage, on the way in and on the way out, is a large part of a short job."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C acts at once, even in compiled code
    gc.disable()  # until the job has its spec
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
    gc.freeze()


if __name__ == "__main__":
    main()
