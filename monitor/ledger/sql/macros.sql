{% macro floor(time, unit) %}({{ time }} - {{ time }} % {{ unit }}){% endmacro %}

{# The segment's values as one text. `fields` are column names, of which `entity` may be one. #}
{% macro segment_of(fields, table) %}
    {%- if fields -%}
        concat_ws(chr(31){% for field in fields %}, coalesce({{ table }}.{{ field }}, ''){% endfor %})
    {%- else -%}
        CAST(NULL AS VARCHAR)
    {%- endif -%}
{% endmacro %}

{# Two bins to each doubling of the seconds. #}
{% macro delay_bin(delay) %}CAST(floor(2 * log2(1 + {{ delay }} / 1000000)) AS SMALLINT){% endmacro %}

{# Adds up rows of counts, and drops those that cancel out. #}
{% macro summed(rows, bucket="bucket") %}
SELECT
    {{ bucket }} AS bucket, scope, name, segment, measure, alert, outcome, delay_bin,
    sum(n) AS n, sum(weight) AS weight, sum(weight_squared) AS weight_squared,
    sum(amount) AS amount, sum(delay) AS delay
FROM {{ rows }} AS parts
GROUP BY ALL
HAVING sum(parts.n) <> 0 OR sum(parts.weight) <> 0 OR sum(parts.weight_squared) <> 0
    OR sum(parts.amount) <> 0 OR sum(parts.delay) <> 0
{% endmacro %}
