-- The incidents that were asked about, each with its versions, the counts that it is in, and the alerts near it.
{% import "queries/sql/trace/macros.sql" as t with context %}
{% include "queries/sql/trace/joined.sql" %},

shown AS (
    SELECT *, count(*) OVER () AS found
    FROM latest
    {% if join.by == "id" %}
    WHERE {% if has_id %}id = $id{% else %}
        id IN (SELECT id FROM decision_copies WHERE entity = $entity AND time BETWEEN $earliest AND $latest)
        OR list_contains(entities, $entity) AND starts BETWEEN $earliest AND $latest
    {% endif %}

    {% else %}
    WHERE id IN (SELECT id FROM wanted_confirmations)
        OR id IS NULL AND (entities, starts) IN (SELECT (entities, starts) FROM wanted_confirmations WHERE id IS NULL)
    {% endif %}
    ORDER BY id IS DISTINCT FROM $id AND {{ has_id }}, {{ t.gap("starts", "ends", "$at", "$at") }}, abs(starts - $at), incident
    LIMIT {{ most }}
),

histories AS (
    SELECT incident, list(
        {'time': time, 'verdict': verdict, 'superseded': superseded, 'entities': entities, 'starts': starts, 'ends': ends}
        ORDER BY time, superseded NULLS LAST, verdict, ends, starts, entities
    ) AS versions
    FROM versions
    SEMI JOIN shown USING (incident)
    GROUP BY incident
),

marks AS (
    SELECT incident, list({'measure': measure, 'scope': scope, 'name': name, 'alerted': alerted}) AS marks
    FROM counted_incidents
    SEMI JOIN shown USING (incident)
    WHERE segment IS NULL
    GROUP BY incident
){% if join.by == "entity" %},

-- Each detector's nearest alert.
neighbours AS (
    SELECT incident, list(alert ORDER BY alert) FILTER (alert.gap BETWEEN 1 AND {{ search }}) AS neighbours
    FROM (
        SELECT s.incident, min({
            'gap': {{ t.gap("d.time", "d.ends", "s.opens", "s.closes") }},
            'apart': {{ t.gap("d.time", "d.ends", "s.starts", "s.ends") }},
            'time': d.time, 'detector': d.detector, 'entity': d.entity
        }) AS alert
        FROM (FROM spans SEMI JOIN shown USING (incident)) AS s
        JOIN decided AS d ON d.entity = s.entity AND d.alert
        GROUP BY s.incident, d.detector
    )
    GROUP BY incident
)
{% endif %}

SELECT *
FROM shown
JOIN histories USING (incident)
LEFT JOIN marks USING (incident)
{{ "LEFT JOIN neighbours USING (incident)" if join.by == "entity" }}
ORDER BY starts, incident
