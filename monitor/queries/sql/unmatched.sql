-- The commonest ids or entities that only confirmations have, each with what may be wrong with it.
WITH ours AS (SELECT DISTINCT {{ join.by }} AS name FROM decisions),

theirs AS (
    SELECT name, count(*) AS n
    FROM (SELECT {{ "id" if join.by == "id" else "unnest(entities)" }} AS name FROM confirmations)
    ANTI JOIN ours USING (name)
    GROUP BY name
    ORDER BY n DESC, name
    LIMIT 200
),

lists AS (
    SELECT name, min(separator) AS separator
    FROM (SELECT name, separator, unnest(string_split(name, separator)) AS part FROM theirs, (VALUES (','), (';'), (' ')) AS s (separator))
    WHERE part <> name AND trim(part) IN (SELECT name FROM ours)
    GROUP BY name, separator
    HAVING count(*) > 1
)

SELECT
    name,
    (SELECT max(separator) FROM lists WHERE lists.name = theirs.name),
    {% if join.by == "entity" %}
    (
        SELECT min(ours.name) FROM (SELECT * FROM ours LIMIT 5000) AS ours
        WHERE list_has_all(regexp_split_to_array(lower(theirs.name), '[^a-z0-9]+'), regexp_split_to_array(lower(ours.name), '[^a-z0-9]+'))
            OR list_has_all(regexp_split_to_array(lower(ours.name), '[^a-z0-9]+'), regexp_split_to_array(lower(theirs.name), '[^a-z0-9]+'))
    )
    {% else %}
    NULL
    {% endif %}
FROM theirs
ORDER BY n DESC, name
