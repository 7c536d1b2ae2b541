{% if kind == "confirmations" and join.by == "entity" %}
-- A version that moves a known incident into the frozen past must still replace the one before it.
coalesce("end", start, time) + {{ join.after }} < {{ cutoff }}
AND (id IS NULL OR id NOT IN (
    SELECT id FROM confirmations WHERE id IS NOT NULL
    UNION ALL
    SELECT id FROM incoming WHERE id IS NOT NULL AND coalesce("end", start, time) + {{ join.after }} >= {{ cutoff }}
))
{% else %}
time < {{ cutoff }} AND time <> {{ TIMELESS }}
{% endif %}
