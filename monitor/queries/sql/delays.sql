-- How long each first verdict took: by id since the first decision, by entity since the start of the incident.
WITH delays AS (
    {% if join.by == "id" %}
    SELECT min(c.time) - min(d.time) AS delay
    FROM confirmations AS c
    JOIN decisions AS d USING (id)
    WHERE verdict IN ({{ TRUE }}, {{ FALSE }}) AND c.time <> {{ TIMELESS }}
    GROUP BY id
    {% else %}
    SELECT min(time) - min(start) AS delay
    FROM confirmations
    WHERE verdict = {{ TRUE }} AND timed AND start IS NOT NULL
    GROUP BY coalesce(id, CAST(rowid AS VARCHAR))
    {% endif %}
)

SELECT
    count(*),
    count(*) FILTER (delay < -{{ 5 * MINUTE }}),
    count(*) FILTER (delay > {{ join.horizon }}),
    coalesce(min(delay), 0),
    coalesce(quantile_disc(delay, 0.5), 0),
    coalesce(quantile_disc(delay, 0.99), 0)
FROM delays
