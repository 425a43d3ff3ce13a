"""The yardstick for whole-process speed: one plain GROUP BY over a file of the headline stream, on one thread.

Prints the seconds that the query took, without DuckDB's start-up, as `trendagg bench` reads them.
"""

import json
import sys
import time

import duckdb

# Into a table, so that making Python objects of the rows is not on DuckDB's clock.
QUERY = """
CREATE TABLE groups AS
SELECT time // 1000, type, count(*) AS events, sum(speed) FROM read_csv(?) GROUP BY ALL
"""


def main(path: str) -> None:
    connection = duckdb.connect(config={"threads": 1})
    # The first query with a parameter loads Python modules, which is start-up too.
    connection.execute("SELECT ?", [path]).fetchall()
    start = time.perf_counter()
    connection.execute(QUERY, [path])
    seconds = time.perf_counter() - start
    with open(path, "rb") as file:
        events = (
            sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
            - 1
        )
    if connection.execute("SELECT sum(events) FROM groups").fetchall() != [(events,)]:
        sys.exit("DuckDB did not count every event")
    print(json.dumps({"stats": {"seconds": seconds}}))


if __name__ == "__main__":
    main(sys.argv[1])
