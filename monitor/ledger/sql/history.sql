-- The rows of the `wanted` subjects, within their spans. With a `unit`, the fine counts stand in for the hourly
-- ones where they are kept, without their delays.
{% import "ledger/sql/macros.sql" as m %}
{% macro rows_of(table) %}
    SELECT subjects.number, counts.*
    FROM {{ table }} AS counts
    JOIN (SELECT DISTINCT number, scope, name, segment FROM wanted) AS subjects
        ON subjects.scope = counts.scope AND subjects.name = counts.name
        AND subjects.segment IS NOT DISTINCT FROM counts.segment
    SEMI JOIN wanted ON wanted.number = subjects.number AND bucket >= wanted.start AND bucket < wanted."end"
{% endmacro %}
SELECT
    number, measure, alert, outcome,
    {% if unit %}
    {{ m.floor("bucket", unit) }} AS bucket, CAST({{ NO_DELAY }} AS BIGINT) AS delay_bin,
    {% else %}
    bucket, CAST(coalesce(delay_bin, {{ NO_DELAY }}) AS BIGINT) AS delay_bin,
    {% endif %}
    {% for column in ["n", "weight", "weight_squared"] %}
    CAST({{ "sum" if unit }}({{ column }}) AS DOUBLE) AS {{ column }}{{ "," if not loop.last }}
    {% endfor %}
{% if unit %}
FROM (
    {{ rows_of("(SELECT * FROM hourly_counts WHERE bucket < " ~ fine_from ~ ")") }}
    UNION ALL
    {{ rows_of("(SELECT * FROM counts WHERE bucket >= " ~ fine_from ~ ")") }}
)
GROUP BY ALL
{% else %}
FROM ({{ rows_of("hourly_counts") }})
{% endif %}
