-- When the entity's nearest stored event was, or null if it has none.
SELECT arg_min(time, abs(time - $at))
FROM (
    SELECT time FROM decisions WHERE entity = $entity AND detector = coalesce($detector, detector)
    UNION ALL
    SELECT coalesce(start, time) FROM confirmations WHERE list_contains(entities, $entity)
)
