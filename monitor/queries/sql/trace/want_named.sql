-- The stored events that have the id, or that are on the entity between two times.
{% import "queries/sql/trace/macros.sql" as t with context %}
{% if join.by == "id" and has_id %}
CREATE OR REPLACE TEMP TABLE wanted_keys AS SELECT key_of(CAST($id AS VARCHAR)) AS key;

{% elif join.by == "id" %}
CREATE OR REPLACE TEMP TABLE wanted_keys AS
SELECT key FROM decisions WHERE entity = $entity AND time BETWEEN $earliest AND $latest
UNION ALL
SELECT key FROM confirmations WHERE list_contains(entities, $entity) AND coalesce(start, time) BETWEEN $earliest AND $latest;

{% else %}
-- The decisions that may be shown meet the focus, or have the id.
CREATE OR REPLACE TEMP TABLE focus AS
{% if has_id %}
{{ t.stretches_of("(FROM confirmations WHERE id = $id)") }};
{% else %}
SELECT CAST($entity AS VARCHAR) AS entity, CAST($earliest AS BIGINT) AS earliest, CAST($latest AS BIGINT) AS latest;
{% endif %}

CREATE OR REPLACE TEMP TABLE named_decisions AS
SELECT detector, entity, time, time AS earliest, coalesce("end", time) AS latest FROM decisions WHERE {{ "id = $id" if has_id else "false" }};

CREATE OR REPLACE TEMP TABLE wanted_stretches AS
SELECT entity, earliest - {{ reach }} AS earliest, latest FROM focus
UNION ALL
SELECT entity, time, time FROM named_decisions;

CREATE OR REPLACE TEMP TABLE wanted_confirmations AS
{% if has_id %}
SELECT id, entities, coalesce(start, time) AS starts FROM confirmations WHERE id = $id
UNION ALL
{% endif %}
{{ t.confirmations_near("named_decisions" if has_id else "focus", 0) }};
{% endif %}
