-- All that is needed to judge the decisions dated in `wanted_stretches`, and the `wanted_confirmations`,
-- and to find what lies within `search` of them. Other events come along, and may be judged wrongly.
{% import "queries/sql/trace/macros.sql" as t with context %}
{# Decisions this close may be merged into one. #}
{% set merging = MINUTE + join.collapse %}

CREATE OR REPLACE TEMP TABLE wanted_versions AS {{ t.versions_of("wanted_confirmations") }};

CREATE OR REPLACE TEMP TABLE narrowed_confirmations AS
WITH needed AS (
    SELECT id, entities, starts FROM wanted_confirmations
    UNION ALL
    {{ t.confirmations_near("wanted_stretches", reach + search) }}
)
{{ t.versions_of("needed") }};

-- The stretches are cut into cells, so that finding their decisions is an equality join.
CREATE OR REPLACE TEMP TABLE narrowed_decisions AS
WITH stretches AS (
    SELECT entity, earliest - {{ merging }} AS earliest, latest + {{ merging }} AS latest FROM wanted_stretches
    UNION ALL
    SELECT entity, earliest - {{ reach + search }}, latest + {{ merging + search }}
    FROM ({{ t.stretches_of("wanted_versions") }})
),
{% set cell = [10 * MINUTE, (reach + search) // 20] | max %}
cells AS (SELECT DISTINCT entity, unnest(range(earliest // {{ cell }}, latest // {{ cell }} + 1)) AS cell FROM stretches)
SELECT d.*
FROM decisions AS d
SEMI JOIN cells ON cells.entity = d.entity AND cells.cell = d.time // {{ cell }}
WHERE d.time BETWEEN (SELECT min(earliest) FROM stretches) AND (SELECT max(latest) FROM stretches);
