-- Times are microseconds since the epoch. Event tables are append-only and hold every copy that came;
-- the join decides which copies are one.
-- Naming a column's compression spares DuckDB from trying them all. To compress ids would double the cost of storing.
-- A column that holds one value takes no room, whatever is named, and least time if it is uncompressed.

{% macro provenance() %}
    -- For records without an id: a hash of what identifies the record, and the reading that it came in.
    content UBIGINT USING COMPRESSION uncompressed,
    origin BIGINT USING COMPRESSION rle,
    -- Loaded from a file of history, which may overlap the live feed.
    backfilled BOOLEAN USING COMPRESSION uncompressed,
    batch BIGINT USING COMPRESSION rle
    {% for field in extra %}, {{ field }} VARCHAR{% endfor %}

{% endmacro %}

CREATE TABLE decisions (
    -- A short hash of the id, which is far cheaper to scan than the id.
    key UINTEGER USING COMPRESSION uncompressed,
    id VARCHAR USING COMPRESSION uncompressed,
    entity VARCHAR,
    detector VARCHAR,
    time BIGINT USING COMPRESSION bitpacking,
    "end" BIGINT USING COMPRESSION uncompressed,
    -- True: not resolved yet. False: resolved, without saying when. Either way the end is only a limit.
    open BOOLEAN USING COMPRESSION uncompressed,
    alert BOOLEAN USING COMPRESSION bitpacking,
    score DOUBLE USING COMPRESSION alp,
    weight DECIMAL(18, 6) USING COMPRESSION uncompressed,
    amount DECIMAL(18, 4) USING COMPRESSION uncompressed,
    observable BOOLEAN USING COMPRESSION uncompressed,
    {{ provenance() }}
);

CREATE TABLE confirmations (
    key UINTEGER USING COMPRESSION uncompressed,
    id VARCHAR USING COMPRESSION uncompressed,
    entities VARCHAR[],
    time BIGINT,
    -- False where the time is a stand-in, and says nothing about how long the confirmation took.
    timed BOOLEAN,
    -- Where it has no time or no id: when its file was seen to be replaced, or 0.
    edition BIGINT,
    start BIGINT,
    "end" BIGINT,
    open BOOLEAN,
    verdict TINYINT,
    amount DECIMAL(18, 4),
    {{ provenance() }}
);

CREATE TABLE volume (
    entity VARCHAR,
    time BIGINT,
    count BIGINT,
    {{ provenance() }}
);

-- Rows add up: a correction is a further row, with negative numbers. join/counts.sql says what they count.
CREATE TABLE counts (
    bucket BIGINT,
    scope VARCHAR,
    name VARCHAR,
    segment VARCHAR,
    measure VARCHAR,
    alert BOOLEAN,
    outcome VARCHAR,
    delay_bin SMALLINT,
    n BIGINT,
    weight DECIMAL(38, 6),
    weight_squared DECIMAL(38, 6),
    amount DECIMAL(38, 4),
    delay DECIMAL(38, 0)
);
CREATE TABLE hourly_counts AS SELECT * FROM counts;

CREATE TABLE detectors (name VARCHAR, last_seen BIGINT);
CREATE TABLE positions (source VARCHAR, part VARCHAR, position VARCHAR);
CREATE TABLE reject_totals (source VARCHAR, reason VARCHAR, n BIGINT);
CREATE TABLE rejects (
    batch BIGINT, source VARCHAR, place VARCHAR, reason VARCHAR, field VARCHAR, value VARCHAR, record VARCHAR
);
CREATE TABLE meta (name VARCHAR, value VARCHAR);
{% include "ledger/sql/heard.sql" %}
