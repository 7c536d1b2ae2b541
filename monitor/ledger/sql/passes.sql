-- The last batch of each pass, for passes of about `size` uncounted events.
WITH batches AS (
    SELECT batch, count(*) AS n
    FROM (
        {% for kind in kinds %}
        SELECT batch FROM {{ kind }} WHERE batch > {{ done[kind] }} {{ "UNION ALL" if not loop.last }}
        {% endfor %}
    )
    GROUP BY batch
)

SELECT max(batch)
FROM (SELECT batch, sum(n) OVER (ORDER BY batch) // {{ size }} AS pass FROM batches)
GROUP BY pass
ORDER BY pass
