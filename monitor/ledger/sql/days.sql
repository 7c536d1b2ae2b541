-- For each subject, the days on which it has decisions: their first hours, their decisions, and their rows of counts.
WITH hours AS (
    SELECT scope, name, segment, bucket, sum(n) AS n, count(*) AS rows
    FROM hourly_counts
    WHERE measure = 'decision'
    GROUP BY ALL
    HAVING sum(n) > 0
),

days AS (
    SELECT scope, name, segment, min(bucket) AS first, sum(n) AS n, sum(rows) AS rows
    FROM hours
    GROUP BY scope, name, segment, bucket // {{ 24 * HOUR }}
)

SELECT
    scope, name, segment,
    list(first ORDER BY first), list(CAST(n AS DOUBLE) ORDER BY first), list(CAST(rows AS BIGINT) ORDER BY first)
FROM days
GROUP BY ALL
