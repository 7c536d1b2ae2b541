-- The stored events that may be a cell's decisions or incidents in some buckets.
{% import "queries/sql/trace/macros.sql" as t with context %}
{% set decisions %}
FROM decisions
WHERE {{ t.in_buckets("time") }}
    AND detector IN (SELECT detector FROM members WHERE scope = $scope AND name = $name)
    {# Where several are merged, an alert is dated at the first of them, which need not be an alert. #}
    {{ "AND alert" if only_alerts and not merged }}
{% endset %}
{% set incidents %}
FROM confirmations WHERE verdict = {{ TRUE }} AND {{ t.in_buckets("coalesce(start, time)") }}
{% endset %}

{% if join.by == "entity" %}
CREATE OR REPLACE TEMP TABLE wanted_stretches AS
SELECT entity, min(time) AS earliest, max(time) AS latest
{{ decisions }} AND {{ not of_incidents }}
GROUP BY entity, time // {{ grain }};

CREATE OR REPLACE TEMP TABLE wanted_confirmations AS
SELECT id, entities, coalesce(start, time) AS starts {{ incidents }} AND {{ of_incidents }};

{% elif of_incidents %}
CREATE OR REPLACE TEMP TABLE wanted_keys AS
SELECT key {{ incidents }}
UNION ALL
-- A label without a time is dated at the first decision, if there is one.
SELECT key FROM confirmations
WHERE time = {{ TIMELESS }}
    AND ({{ TIMELESS in buckets }} OR key IN (SELECT key FROM decisions WHERE {{ t.in_buckets("time") }}));

{% else %}
CREATE OR REPLACE TEMP TABLE wanted_keys AS
SELECT key {{ decisions }} {{ "AND key IN (SELECT key FROM confirmations)" if only_confirmed }};
{% endif %}
