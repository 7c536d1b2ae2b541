-- Stored ids and entities that contain the text, in any letter case.
{% for field, values in [
    ("id", "SELECT id FROM confirmations UNION ALL SELECT id FROM decisions"),
    ("entity", "SELECT unnest(entities) FROM confirmations UNION SELECT entity FROM decisions"),
] %}
{{ "UNION ALL" if not loop.first }}
(
    SELECT DISTINCT '{{ field }}', value
    FROM (SELECT value FROM ({{ values }}) AS stored (value) WHERE contains(lower(value), lower($text)) LIMIT 1000)
    ORDER BY length(value), value
    LIMIT 3
)
{% endfor %}
