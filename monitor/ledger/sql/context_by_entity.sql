-- The counted events that the new ones can affect, with all that is needed to judge them.
-- Taking too much costs time, but never changes the result.
--
-- `reach` bounds how far one decision's effect spreads in time, through its length, a collapse or a slot.

-- Every version of the confirmations that meet the given stretch of each entity.
{% macro confirmations_meeting(stretches, margin) %}
WITH met AS (
    SELECT c.row, c.id
    FROM (
        SELECT row, id, unnest(entities) AS entity, coalesce(start, time) AS starts, coalesce("end", start, time) AS ends
        FROM counted_confirmations
    ) AS c
    JOIN {{ stretches }} AS s
        ON s.entity = c.entity
        AND c.starts - {{ join.before }} <= s.latest + {{ margin }}
        AND c.ends + {{ join.after }} >= s.earliest - {{ margin }}
)
SELECT * FROM counted_confirmations
WHERE row IN (SELECT row FROM met) OR id IN (SELECT id FROM met UNION ALL SELECT id FROM new_confirmations)
{% endmacro %}

CREATE OR REPLACE TEMP TABLE newly_decided AS
SELECT entity, min(time) - {{ reach }} AS earliest, max(time) + {{ reach }} AS latest
FROM new_decisions
GROUP BY entity;

-- Where a count can change: at the new decisions, and all over the incidents that are new or meet them.
CREATE OR REPLACE TEMP TABLE touched AS
SELECT entity, min(earliest) AS earliest, max(latest) AS latest
FROM (
    SELECT * FROM newly_decided
    UNION ALL
    SELECT unnest(entities), coalesce(start, time) - {{ join.before }}, coalesce("end", start, time) + {{ join.after }}
    FROM (SELECT * FROM new_confirmations UNION ALL ({{ confirmations_meeting("newly_decided", 0) }}))
)
GROUP BY entity;

CREATE OR REPLACE TEMP TABLE old_decisions AS
SELECT d.*
FROM counted_decisions AS d
JOIN touched AS t ON t.entity = d.entity AND d.time BETWEEN t.earliest - {{ 3 * reach }} AND t.latest + {{ 3 * reach }};

CREATE OR REPLACE TEMP TABLE old_confirmations AS
{{ confirmations_meeting("touched", 4 * reach) }};
