"""Starting a rule's script at the least cost: `python -m lesionflow.jobs.launch SCRIPT SPEC`."""

import gc
import runpy
import signal
import sys

# One BLAS thread, so that no result depends on the number of cores. It must be set before NumPy is imported.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def main() -> None:
    """Searching the imported modules for garbage, on the way in and on the way out, is a large part of a short job."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C acts at once, even in compiled code
    gc.disable()  # until the job is `running`
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
    gc.freeze()


if __name__ == "__main__":
    main()
