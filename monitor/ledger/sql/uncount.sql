-- Forgets the counts from a whole hour on, and of the earlier ones those that no longer hold.
{% for table in ["counts", "hourly_counts"] %}
DELETE FROM {{ table }}
WHERE bucket >= $since
    OR $everything
    OR ($segments AND segment IS NOT NULL)
    OR (scope <> 'combined' AND list_contains(CAST($names AS VARCHAR[]), name));
{% endfor %}
