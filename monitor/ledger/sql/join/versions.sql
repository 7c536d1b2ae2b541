-- Confirmations with the same id are versions of one incident.
spanned AS (
    SELECT *, coalesce(start, time) AS starts, coalesce("end", start, time) AS ends
    FROM confirmation_copies
),

{% set looks = ["entities", "starts", "ends", "verdict"] + extra %}
named AS {{ "NOT MATERIALIZED" if join.by == "id" }} (
    SELECT id AS incident, * FROM spanned WHERE id IS NOT NULL
    {% if join.by == "entity" %}
    UNION ALL
    -- Without an id, the nth equal record of one reading is the nth of another,
    -- and the nth lookalike in backfilled history is the nth in the live feed.
    SELECT
        concat_ws(
            chr(31),
            {% for column in looks %}coalesce(CAST({{ column }} AS VARCHAR), ''), {% endfor %}
            dense_rank() OVER (PARTITION BY {{ looks | join(", ") }}, backfilled ORDER BY content, occurrence)
        ),
        * EXCLUDE (occurrence)
    FROM (
        SELECT
            *,
            row_number() OVER (PARTITION BY {{ looks | join(", ") }}, content, origin ORDER BY time) AS occurrence
        FROM spanned
        WHERE id IS NULL
    )
    {% endif %}
),

-- Ranking is costly and most incidents have one version, so only the others go through it.
revised AS (SELECT hash(incident) AS revision FROM named GROUP BY 1 HAVING count(*) > 1),

distinct_versions AS (
    SELECT
        incident, time, {{ looks | join(", ") }},
        bool_and(open IS NOT NULL) AS open,
        bool_or(timed) AS timed,
        bool_or(start IS NOT NULL) AS start_given,
        max(amount) AS amount
    FROM named
    WHERE hash(incident) IN (SELECT revision FROM revised)
    GROUP BY ALL
),

-- A version holds from its time until it is superseded. The loser of a tie never holds.
versions AS (
    SELECT
        incident, time, {{ looks | join(", ") }}, start_given, amount,
        lag(time) OVER latest_first AS superseded,
        -- Saying the same thing again does not make it known later.
        min(CASE WHEN timed THEN time END) OVER (PARTITION BY incident, verdict) AS known
    FROM distinct_versions
    WINDOW latest_first AS (
        PARTITION BY incident
        ORDER BY time DESC, verdict DESC, open, ends DESC, starts DESC, entities DESC NULLS LAST
        {% for field in extra %}, {{ field }} DESC NULLS LAST{% endfor %}

    )
    UNION ALL
    SELECT incident, time, {{ looks | join(", ") }}, start IS NOT NULL, amount, NULL, CASE WHEN timed THEN time END
    FROM named
    WHERE hash(incident) NOT IN (SELECT revision FROM revised)
),

-- The latest version of each incident, once for each entity that it names.
places AS NOT MATERIALIZED (
    SELECT
        *,
        {{ m.segment_of(segments, "p") }} AS own_segment,
        -- By id, a start that was not given is only the time of the confirmation.
        {{ "CASE WHEN start_given THEN starts END" if join.by == "id" else "starts" }} AS began
    FROM (
        {% if join.by == "id" and "entity" not in segments + covered %}
        SELECT *, NULL AS entity
        {% else %}
        SELECT *, unnest(coalesce(entities, [NULL])) AS entity
        {% endif %}
        FROM versions
        WHERE superseded IS NULL AND verdict <> {{ UNKNOWN }}
    ) AS p
)
