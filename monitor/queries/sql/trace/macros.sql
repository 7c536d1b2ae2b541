{# Whether a time is in the buckets of a slice. The bounds let a scan skip most of a table. #}
{% macro in_buckets(time) %}
({{ time }} >= {{ buckets | min }} AND {{ time }} < {{ (buckets | max) + grain }}
    AND {{ time }} - {{ time }} % {{ grain }} IN (SELECT unnest(CAST($buckets AS BIGINT[]))))
{% endmacro %}

{# Where each stored confirmation of a table can match. #}
{% macro stretches_of(table) %}
SELECT
    unnest(entities) AS entity,
    coalesce(start, time) - {{ join.before }} AS earliest,
    coalesce("end", start, time) + {{ join.after }} AS latest
FROM {{ table }}
{% endmacro %}

{# The stored confirmations that come within `margin` of a stretch. Like the join, it avoids a range join. #}
{% macro confirmations_near(stretches, margin) %}
SELECT c.id, c.entities, c.starts
FROM (
    SELECT id, entities, unnest(entities) AS entity, starts, opens, closes
    FROM (
        SELECT
            id, entities, coalesce(start, time) AS starts,
            starts - {{ join.before + margin }} AS opens,
            coalesce("end", start, time) + {{ join.after + margin }} AS closes
        FROM confirmations
    )
    WHERE closes >= (SELECT min(earliest) FROM {{ stretches }}) AND opens <= (SELECT max(latest) FROM {{ stretches }})
) AS c
ASOF JOIN (
    SELECT entity, earliest, max(latest) OVER (PARTITION BY entity ORDER BY earliest) AS reach FROM {{ stretches }}
) AS s ON s.entity = c.entity AND c.closes >= s.earliest
WHERE s.reach >= c.opens
{% endmacro %}

{# Every stored row that may be a version or a copy of these. Without an id, those begin in the same minute. #}
{% macro versions_of(some) %}
SELECT * FROM confirmations WHERE id IN (SELECT id FROM {{ some }})
UNION ALL
SELECT * FROM confirmations
WHERE id IS NULL
    AND hash(entities, coalesce(start, time) // {{ MINUTE }})
        IN (SELECT hash(entities, starts // {{ MINUTE }}) FROM {{ some }} WHERE id IS NULL)
{% endmacro %}

{# How far apart two spans are, or 0 if they meet. #}
{% macro gap(starts, ends, other_starts, other_ends) %}
greatest({{ other_starts }} - {{ ends }}, {{ starts }} - {{ other_ends }}, 0)
{% endmacro %}
