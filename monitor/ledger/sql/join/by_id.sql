-- To a group or the fleet, its detectors' first looks at an item within a clock hour are one decision,
-- and so are their second looks. An item that three rules flag is one alert.
{% if several %}
{% macro looks(condition, look) %}
    SELECT members.scope, members.name, decided.*, {{ m.floor("time", HOUR) }} AS hour, {{ look }} AS look
    FROM decided
    JOIN members ON members.detector = decided.detector AND members.scope <> 'detector'
    WHERE {{ condition }}
{% endmacro %}
{% set numbered %}
    row_number() OVER (
        PARTITION BY members.scope, members.name, decided.detector, id, {{ m.floor("time", HOUR) }} ORDER BY time, entity
    )
{% endset %}
looks AS (
{{ looks("suspected", numbered) }}
    UNION ALL
{{ looks("shared AND NOT suspected", 1) }}
),
{% endif %}

-- A null scope stands for the detector and everything that it is a member of.
scoped AS (
    SELECT
        CASE WHEN {{ "shared" if several else "false" }} THEN 'detector' END AS scope, detector AS name, segment,
        id, time, alert, observable, weight, amount
        {% if traced is defined %}
        , detector, entity, ends, score, records, segment AS own_segment
        {% endif %}
    FROM decided
    {% if several %}
    UNION ALL
    SELECT
        scope, name, NULL,
        id, min(time), max(alert), max(observable), min(coalesce(weight, 1)), max(amount)
        {% if traced is defined %}
        -- The detectors that alerted, or else all. Their scores are not on one scale.
        , coalesce(string_agg(detector, ', ' ORDER BY detector) FILTER (alert), string_agg(detector, ', ' ORDER BY detector)),
        min(entity), max(ends), CASE WHEN count(*) = 1 THEN max(score) END, sum(records),
        CASE WHEN min(segment) = max(segment) THEN min(segment) END
        {% endif %}
    FROM looks
    GROUP BY scope, name, id, hour, look
    {% endif %}
),

-- Each decision takes the version that held when its horizon ran out.
judged AS (
    SELECT d.*, 1 AS copies, v.verdict, v.known{{ ", v.time AS held" if traced is defined }}
    FROM scoped AS d
    LEFT JOIN versions AS v
        ON v.incident = d.id
        AND v.time <= d.time + {{ join.horizon }}
        AND coalesce(v.superseded, {{ FOREVER }}) > d.time + {{ join.horizon }}
),

-- What the steps below need of the decisions. DuckDB keeps it in memory, so it is cut down to those that can match.
confirmable AS (
    SELECT id, time, detector, segment, alerted FROM decided
    {% if embedded %}
    WHERE hash(id) IN (SELECT hash(id) FROM confirmation_copies)
    {% endif %}
),

-- An incident matches every decision with its id.
matches AS (
    SELECT p.incident, p.starts, p.began, p.amount, p.own_segment, d.detector, d.segment, d.alerted
    FROM places AS p
    JOIN confirmable AS d ON d.id = p.incident
    WHERE p.verdict = {{ TRUE }}
),

late AS (
    SELECT v.time, v.is_news
    FROM (
        SELECT v.incident, v.time, v.verdict = {{ TRUE }} AND v.known = v.time AS is_news
        FROM versions AS v
        SEMI JOIN confirmable AS d ON d.id = v.incident AND v.time > d.time + {{ join.horizon }}
    ) AS v
    ANTI JOIN confirmable AS d ON d.id = v.incident AND v.time <= d.time + {{ join.horizon }}
)
