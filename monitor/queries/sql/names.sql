-- How many of the confirmations' ids or entities the decisions have too, once both are respelt.
WITH sides AS (
    SELECT DISTINCT false AS confirmed, {{ join.by }} AS name FROM decisions
    UNION ALL
    SELECT DISTINCT true, {{ "id" if join.by == "id" else "unnest(entities)" }} FROM confirmations
),

respelt AS (
    SELECT
        count(*) FILTER (confirmed) AS confirmations,
        count(*) FILTER (NOT confirmed) AS decisions,
        min(name) FILTER (confirmed) AS theirs,
        min(name) FILTER (NOT confirmed) AS ours
    FROM sides
    GROUP BY regexp_replace(CASE WHEN $lower THEN lower(name) ELSE name END, $remove, '', 'g')
)

SELECT
    coalesce(sum(confirmations), 0),
    coalesce(sum(confirmations) FILTER (decisions > 0), 0),
    -- Names that were apart, and would become one.
    count(*) FILTER (decisions > 1 OR confirmations > 1),
    coalesce(min([ours, theirs]) FILTER (ours <> theirs), [min(ours), min(theirs)])
FROM respelt
