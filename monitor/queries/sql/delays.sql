-- How long each verdict took to come: by id since the first decision, by entity since the start of the incident.
WITH delays AS (
    {% if join.by == "id" %}
    SELECT min(c.time) - min(d.time) AS delay, min(c.time) AS time
    FROM confirmations AS c
    JOIN decisions AS d USING (id)
    WHERE verdict IN ({{ TRUE }}, {{ FALSE }}) AND c.time <> {{ TIMELESS }}
    GROUP BY id, verdict
    {% else %}
    SELECT min(time) - min(start) AS delay, min(time) AS time
    FROM confirmations
    WHERE verdict = {{ TRUE }} AND timed AND start IS NOT NULL
    GROUP BY coalesce(id, CAST(rowid AS VARCHAR))
    {% endif %}
)

SELECT
    count(*),
    -- A date without a time of day lies before that day's decisions.
    CASE WHEN count(DISTINCT time % {{ 24 * HOUR }}) <= 2 AND count(DISTINCT time) > 2
        THEN count(*) FILTER (delay < -{{ 24 * HOUR }})
        ELSE count(*) FILTER (delay < -{{ 5 * MINUTE }})
    END,
    count(*) FILTER (delay > {{ join.horizon }}),
    coalesce(min(delay), 0),
    coalesce(quantile_disc(delay, 0.5), 0),
    coalesce(quantile_disc(delay, 0.99), 0)
FROM delays
