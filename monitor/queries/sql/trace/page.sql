-- A cell's decisions or incidents in some buckets, newest first, from after the cursor.
{% import "ledger/sql/macros.sql" as m %}
{% import "queries/sql/trace/macros.sql" as t with context %}
{% include "queries/sql/trace/joined.sql" %},

{% if of_incidents %}
first_alerts AS (
    SELECT incident, string_agg(detector, ', ' ORDER BY alerted, detector) AS detected_by
    FROM matched
    WHERE segment IS NULL AND alerted IS NOT NULL
        AND detector IN (SELECT detector FROM members WHERE scope = $scope AND name = $name)
    GROUP BY incident
),

in_cell AS (
    SELECT
        starts AS time, incident AS identity, 1 AS ordinal,
        id, entities, ends, latest.time AS confirmed, alerted, detected_by, amount
        {% for field in extra %}, {{ field }}{% endfor %}

    FROM counted_incidents
    JOIN latest USING (incident)
    LEFT JOIN first_alerts USING (incident)
    WHERE measure = $measure AND scope = $scope AND name = $name AND segment IS NOT DISTINCT FROM $segment
        AND (alerted IS NOT NULL) = {{ only_alerts }}
        AND {{ t.in_buckets("starts") }}
),
{% else %}
own AS (
    SELECT *, {{ m.outcome() }} AS finding, concat_ws(chr(31), detector, coalesce(id, ''), entity) AS identity
    FROM judged
    WHERE CASE
            WHEN scope IS NULL THEN name IN (SELECT detector FROM members WHERE scope = $scope AND name = $name)
            ELSE scope = $scope AND name = $name
        END
        AND (CAST($segment AS VARCHAR) IS NULL OR segment = $segment)
        AND {{ t.in_buckets("time") }}
),

-- Equal records without an id are counted each, so each has a row.
in_cell AS (
    SELECT *, row_number() OVER (PARTITION BY time, identity ORDER BY alert, ends, own_segment, score, amount, weight, finding) AS ordinal
    FROM (SELECT *, unnest(range(CAST(copies AS BIGINT))) AS copy FROM own)
    WHERE CASE WHEN alert THEN list_contains($of_alerts, finding) ELSE list_contains($of_others, finding) END
),
{% endif %}

numbered AS (SELECT *, count(*) OVER () AS found FROM in_cell)

SELECT * FROM numbered
WHERE time < $time OR time = $time AND (identity > $identity OR identity = $identity AND ordinal > $ordinal)
ORDER BY time DESC, identity, ordinal
LIMIT {{ most }}
