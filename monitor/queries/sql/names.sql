-- How many of the confirmations' ids or entities the decisions have too, once both are respelt.
{% set cased = "lower(name)" if lower else "name" %}
{# An empty pattern would match between every two letters, which is slow. #}
{% set key = "regexp_replace(" ~ cased ~ ", $remove, '', 'g')" if removes else cased %}
WITH ours AS (SELECT name, {{ key }} AS key FROM (SELECT {{ join.by }} AS name FROM decisions)),

theirs AS (
    SELECT {{ key }} AS key, count(*) AS n, min(name) AS name
    FROM (SELECT DISTINCT {{ "id" if join.by == "id" else "unnest(entities)" }} AS name FROM confirmations)
    GROUP BY key
),

shared AS (
    SELECT any_value(n) AS n, min(ours.name) AS our_name, any_value(theirs.name) AS their_name
    FROM ours
    JOIN theirs USING (key)
    GROUP BY key
),

-- Names that were apart, and would become one. Hashes group several times faster than texts.
merged AS (
    SELECT hash(key) FROM ours GROUP BY hash(key) HAVING min(hash(name)) <> max(hash(name))
    UNION
    SELECT hash(key) FROM theirs WHERE n > 1
)

SELECT
    (SELECT coalesce(sum(n), 0) FROM theirs),
    coalesce(sum(n), 0),
    {{ "(SELECT count(*) FROM merged)" if removes else 0 }},
    coalesce(
        min([our_name, their_name]) FILTER (our_name <> their_name),
        [(SELECT min(name) FROM ours), (SELECT min(name) FROM theirs)]
    )
FROM shared
