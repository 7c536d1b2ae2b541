"""Sets up the interpreter for a command. Nothing here changes a result."""

import atexit
import gc
import os
import sys


class _NoPandas:
    """pyarrow and DuckDB load pandas wherever it is installed, which takes 0.3 s. Only Spark needs it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas" and "monitor.engine.spark" not in sys.modules:
            raise ModuleNotFoundError("pandas is loaded only with `spark`", name=name)


def prepare() -> None:
    # Batches make many objects and no cycles. Collecting as often as by default would halve the speed.
    gc.set_threshold(500_000)
    # And a last collection would only delay the exit.
    atexit.register(gc.freeze)
    # No array here is large enough for its threads, which spin for a while on every core when numpy is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.meta_path.insert(0, _NoPandas())
