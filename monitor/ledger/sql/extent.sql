-- The first bucket of each measure that still holds something, and the measure's total.
WITH hours AS (
    SELECT measure, bucket, sum(n) AS n
    FROM hourly_counts
    WHERE scope = 'combined' AND segment IS NULL
    GROUP BY ALL
    HAVING sum(n) <> 0
),

firsts AS (SELECT measure, min(bucket) AS hour, sum(n) AS total FROM hours GROUP BY measure),

fine AS (
    SELECT measure, bucket
    FROM counts
    JOIN firsts USING (measure)
    WHERE scope = 'combined' AND segment IS NULL AND bucket >= hour AND bucket < hour + {{ HOUR }}
    GROUP BY ALL
    HAVING sum(n) <> 0
)

SELECT measure, coalesce(min(bucket), hour), CAST(total AS BIGINT)
FROM firsts
LEFT JOIN fine USING (measure)
GROUP BY measure, hour, total
