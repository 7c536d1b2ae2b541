"""Marks the records of a batch that cannot be read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def with_fault(records: pa.Table, faulty: NDArray[np.bool_], reason: str) -> pa.Table:
    """A batch gets the column `fault` only once it needs one."""
    if not faulty.any():
        return records
    if "fault" not in records.column_names:
        records = records.append_column("fault", pa.nulls(len(records), pa.string()))
    faults = pc.if_else(faulty, reason, records["fault"])
    return records.set_column(records.column_names.index("fault"), "fault", faults)
