-- The decisions that were asked about, each as its own detector is judged by it. The most telling come first.
{% import "ledger/sql/macros.sql" as m %}
{% import "queries/sql/trace/macros.sql" as t with context %}
{% include "queries/sql/trace/joined.sql" %},

{% if join.by == "entity" and has_id %}
-- An open version reaches far beyond the real end. Earlier versions matter only once the incident is withdrawn.
in_focus AS (
    SELECT unnest(entities) AS entity, starts - {{ join.before }} AS earliest, ends + {{ join.after }} AS latest
    FROM versions
    WHERE incident = $id AND (superseded IS NULL OR incident IN (SELECT incident FROM latest WHERE verdict = {{ UNKNOWN }}))
),
{% elif join.by == "entity" %}
in_focus AS (FROM focus),
{% endif %}

{% set period = join.collapse or 1 %}
shown AS (
    SELECT *, {{ m.outcome() }} AS finding, sum(copies) OVER () AS found, row_number() OVER (
        {% if has_id %}
        -- The id's own latest decisions, or an incident's first.
        ORDER BY NOT alert, CASE WHEN id = $id THEN -time ELSE time END, detector, entity, id
        {% else %}
        ORDER BY abs(time - $at) >= 1000000, NOT alert, abs(time - $at), time, detector, entity, id
        {% endif %}
    ) AS rank
    FROM judged AS d
    WHERE coalesce(scope, 'detector') = 'detector' AND detector = coalesce($detector, detector)
    {% if join.by == "id" %}
        AND {{ "id = $id" if has_id else "entity = $entity AND time BETWEEN $earliest AND $latest" }}
    {% else %}
        AND (
            EXISTS (FROM in_focus AS f WHERE f.entity = d.entity AND f.earliest <= d.ends AND f.latest >= d.time)
            OR {{ "true" if join.collapse else "id IS NOT DISTINCT FROM $id" }} AND EXISTS (
                FROM named_decisions AS n
                WHERE n.detector = d.detector AND n.entity = d.entity AND n.time // {{ period }} = d.time // {{ period }}
            )
        )
    {% endif %}
    QUALIFY rank <= {{ most }}
),

{% if join.by == "id" %}
evidence AS (
    SELECT rank, list({'time': v.time, 'verdict': v.verdict, 'superseded': v.superseded} ORDER BY v.time, v.superseded NULLS LAST) AS versions
    FROM shown
    JOIN versions AS v ON v.incident = shown.id
    GROUP BY rank
)
{% else %}
-- The join has given the verdict. This only names the nearest incident with that verdict, and the nearest real one.
neighbours AS (
    SELECT
        rank, s.verdict = shown.verdict AS agrees, s.verdict = {{ TRUE }} AS is_real,
        {'gap': {{ t.gap("shown.time", "shown.ends", "s.opens", "s.closes") }},
         'apart': {{ t.gap("shown.time", "shown.ends", "s.starts", "s.ends") }},
         'starts': s.starts, 'ends': s.ends, 'id': latest.id} AS incident
    FROM shown
    JOIN spans AS s ON s.entity = shown.entity
    JOIN latest ON latest.incident = s.incident
),

evidence AS (
    SELECT
        rank,
        min(incident) FILTER (agrees) AS match,
        min(incident) FILTER (is_real AND incident.gap BETWEEN 1 AND {{ search }}) AS nearest
    FROM neighbours
    GROUP BY rank
)
{% endif %}

SELECT * FROM shown LEFT JOIN evidence USING (rank) ORDER BY time, detector, rank
