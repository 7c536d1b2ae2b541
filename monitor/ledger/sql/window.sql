-- Whole hours come from the hourly counts, and the ends of each window from the fine ones.
SELECT
    span, scope, name, segment, measure, alert, outcome, delay_bin,
    CAST(sum(n) AS BIGINT),
    {% for column in ["weight", "weight_squared", "amount", "delay"] %}
    CAST(coalesce(sum({{ column }}), 0) AS DOUBLE){{ "," if not loop.last }}
    {% endfor %}
FROM (
    {% for span, table, start, end in pieces %}
    SELECT {{ span }} AS span, * FROM {{ table }} WHERE bucket >= {{ start }} AND bucket < {{ end }}
    {{ "UNION ALL" if not loop.last }}
    {% endfor %}
)
GROUP BY ALL
HAVING sum(n) <> 0
