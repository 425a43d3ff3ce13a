"""Writes the Parquet files beside this script, with pyarrow and DuckDB, so that other programs made them."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb  # type: ignore[import-not-found,unused-ignore]
import pyarrow as pa  # type: ignore[import-not-found,import-untyped,unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-not-found,import-untyped,unused-ignore]

HERE = Path(__file__).parent
INSTANTS = [
    datetime(1969, 12, 31, 23, 59, 59, 500000, UTC),
    datetime(2024, 3, 1, 10, 0, 0, 0, UTC),
    datetime(2024, 3, 1, 10, 0, 1, 250000, UTC),
]
PRICES = [Decimal("-0.05"), None, Decimal("12.50")]

table = pa.table(
    {
        "time": pa.array(INSTANTS, pa.timestamp("us", "America/New_York")),
        "ms": pa.array(INSTANTS, pa.timestamp("ms")),
        "ns": pa.array(INSTANTS, pa.timestamp("ns", "UTC")),
        "s": pa.array([-1, 1709287200, 1709287201], pa.timestamp("s")),
        "seconds": [-0.5, 1709287200.0, 1709287201.25],
        "day": [date(1969, 12, 31), date(2024, 3, 1), date(2024, 3, 2)],
        "clock": [time(1, 2, 3), None, time(23, 59, 59, 1000)],
        "type": pa.array(["A", "b", "A"]).dictionary_encode(),
        "small": pa.array(PRICES, pa.decimal128(5, 2)),
        "wide": pa.array(PRICES, pa.decimal256(50, 40)),
        "single": pa.array([0.1, float("nan"), 2], pa.float32()),
        "half": pa.array([-1.5, None, 2], pa.float32()).cast(pa.float16()),
        "unsigned": pa.array([2**64 - 1, None, 7], pa.uint64()),
        "unsigned32": pa.array([2**32 - 1, None, 7], pa.uint32()),
        "flag": [True, None, False],
        "id": ["007", None, "é, y"],
        "trip": [{"from": {"zone": 1}}, None, {"from": {"zone": None}}],
        "tags": [[1, 2], [], [3]],
    }
)
pq.write_table(
    table,
    HERE / "pyarrow.parquet",
    row_group_size=2,
    store_schema=False,
    write_statistics=False,
)
pq.write_table(
    table.select(["time", "type"]),
    HERE / "int96.parquet",
    use_deprecated_int96_timestamps=True,
    compression="gzip",
    data_page_version="2.0",
    store_schema=False,
)
duckdb.execute(
    """COPY (SELECT if(i = 4000, 0, i) AS time, ['A', 'B'][i % 2 + 1]::ENUM('A', 'B') AS type,
        (i % 4 / 4)::DECIMAL(4, 2) AS small, (i % 4 / 4)::DECIMAL(18, 3) AS medium,
        '00112233-4455-6677-8899-aabbccddeeff'::UUID AS id FROM range(5000) AS rows(i))
    TO ? (COMPRESSION zstd, ROW_GROUP_SIZE 4096, PARQUET_VERSION v2)""",
    [str(HERE / "duckdb.parquet")],
)
