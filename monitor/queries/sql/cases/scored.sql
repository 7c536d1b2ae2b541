-- One detector's judged decisions with their scores, and the incidents that they may match.
{% import "ledger/sql/macros.sql" as m %}
{# Records without times are dealt out by their ids, so that they can be split all the same. #}
{% macro date(time, id) %}
{{ "CAST(md5_number_lower(%s) %% %d AS BIGINT)" % (id, lots) if lots else time }}
{% endmacro %}
{% set steps %}
WITH
chosen_decisions AS NOT MATERIALIZED (
    SELECT * FROM decisions WHERE detector = $detector AND time >= {{ since }} AND time < {{ until }}
),
{% include "queries/sql/cases/join.sql" %}
{% endset %}

CREATE OR REPLACE TEMP TABLE scored_decisions AS
{{ steps }}
SELECT
    {{ date("time", "id") }} AS time,
    {% if join.by == "id" %}
    hash(id) AS item,
    CASE WHEN verdict = {{ TRUE }} THEN id ELSE '' END AS name,
    {% else %}
    hash(entity, time // {{ [HOUR, join.collapse] | max }}) AS item,
    hash(entity) AS place, ends, verdict,
    {% endif %}
    coalesce(amount, CAST(CASE WHEN alert THEN 'inf' ELSE '-inf' END AS DOUBLE)) AS score,
    alert,
    CAST(coalesce(weight, 1) AS DOUBLE) AS weight,
    CAST(copies AS INTEGER) AS copies,
    CAST(CASE
        {% if join.by == "entity" %}
        -- An incident from after the cut could decide this one's verdict.
        WHEN ends + {{ join.before }} >= {{ until }} THEN {{ outcomes.index("ignore") }}
        {% endif %}
        WHEN true THEN list_position({{ outcomes }}, {{ m.outcome() }}) - 1
    END AS TINYINT) AS outcome
FROM judged
WHERE scope IS NULL OR scope = 'detector';

{% if not itemwise %}
CREATE OR REPLACE TEMP TABLE scored_places AS
{{ steps }},
owed AS (
    SELECT *
    FROM {{ "places" if join.by == "id" else "spans" }}
    WHERE verdict = {{ TRUE }}
        {% if covering %}
        AND incident IN (SELECT incident FROM covered_places WHERE scope = 'detector' AND name = $detector)
        {% endif %}
)
SELECT
    hash(incident) AS item,
    {{ date("starts", "incident") }} AS time,
    -- The join makes up a name for an incident that has no id.
    CASE WHEN contains(incident, chr(31)) THEN '' ELSE incident END AS name,
    coalesce(array_to_string(entities, ', '), '') AS entity,
    {% if join.by == "id" %}
    hash(incident) AS place, CAST(0 AS BIGINT) AS opens, CAST(0 AS BIGINT) AS closes
    {% else %}
    hash(entity) AS place, opens, closes
    {% endif %}
FROM owed
{% if join.by == "entity" %}
-- One that runs past the cut has not had all of its decisions.
WHERE closes < {{ until }}
{% endif %};
{% endif %}
