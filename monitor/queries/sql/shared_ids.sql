-- Incident ids, and those whose versions lie on other entities and at other times: they are hardly one incident.
SELECT count(*), count(*) FILTER (places > 1 AND spread > {{ 24 * HOUR }})
FROM (
    SELECT count(DISTINCT entities) AS places, max(start) - min(start) AS spread
    FROM confirmations
    WHERE id IS NOT NULL
    GROUP BY id
)
