-- The counts of a few subjects in consecutive periods of whole hours, without their delays.
SELECT
    (bucket - {{ start }}) // {{ length }}, scope, name, segment, measure, alert, outcome, NULL,
    CAST(sum(n) AS BIGINT),
    {% for column in ["weight", "weight_squared", "amount"] %}
    CAST(coalesce(sum({{ column }}), 0) AS DOUBLE),
    {% endfor %}
    0
FROM hourly_counts
WHERE bucket >= {{ start }} AND bucket < {{ end }}
    AND (scope, name) IN (($scope, $name), ('combined', ''))
    AND (segment IS NULL OR segment = $segment)
GROUP BY 1, 2, 3, 4, 5, 6, 7
HAVING sum(n) <> 0
