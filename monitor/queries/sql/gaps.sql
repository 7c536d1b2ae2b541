-- For a sample of incidents, moved in time by each shift: how far the nearest alerts lie from them.
WITH alerts AS (SELECT entity, time, coalesce("end", time) AS ends FROM decisions WHERE alert),

incidents AS (
    SELECT entities, coalesce(start, time) AS starts, coalesce(CASE WHEN open IS NULL THEN "end" END, start, time) AS ends
    FROM confirmations
    QUALIFY row_number() OVER (PARTITION BY coalesce(id, CAST(rowid AS VARCHAR)) ORDER BY time DESC) = 1
        AND verdict = {{ TRUE }}
),

sampled AS (
    SELECT *, count(*) OVER () AS incidents FROM incidents ORDER BY hash(entities, starts) LIMIT {{ most }}
),

shifted AS (
    SELECT number, shift, unnest(entities) AS entity, starts + shift AS starts, ends + shift AS ends
    FROM (SELECT *, row_number() OVER () AS number FROM sampled), (SELECT unnest($shifts) AS shift)
),

neighbours AS (
    SELECT s.*, earlier.time AS previous, earlier.ends AS previous_end, later.time AS next
    FROM shifted AS s
    ASOF LEFT JOIN alerts AS earlier ON earlier.entity = s.entity AND s.starts > earlier.time
    ASOF LEFT JOIN alerts AS later ON later.entity = s.entity AND s.starts <= later.time
)

SELECT
    shift,
    (SELECT max(incidents) FROM sampled) AS incidents,
    min(least(starts - previous, next - starts)) AS from_start,
    min(starts - previous_end) AS before,
    min(next - ends) AS after
FROM neighbours
GROUP BY shift, number
