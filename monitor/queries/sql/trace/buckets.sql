-- The newest buckets in which a cell has something, and how much.
SELECT bucket, CAST(sum(n) AS BIGINT)
FROM counts
WHERE bucket >= {{ start }} AND bucket < {{ end }}
    AND measure = $measure AND scope = $scope AND name = $name AND segment IS NOT DISTINCT FROM $segment
    AND CASE WHEN alert THEN list_contains($of_alerts, outcome) ELSE list_contains($of_others, outcome) END
GROUP BY bucket
HAVING sum(n) > 0
ORDER BY bucket DESC
LIMIT {{ most }}
