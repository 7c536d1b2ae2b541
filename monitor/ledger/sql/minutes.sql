WITH hours AS (
    SELECT CASE WHEN kind = 'decisions' THEN '' ELSE source END AS source, hour, bit_or(minutes) AS minutes
    FROM heard
    WHERE kind = $kind AND hour >= $since
    GROUP BY 1, 2
)

SELECT source, list(hour ORDER BY hour), list(minutes ORDER BY hour) FROM hours GROUP BY source
