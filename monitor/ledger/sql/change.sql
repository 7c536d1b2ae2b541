-- Adds the join's counts of the old and the new events, or takes back those of the old events alone.
INSERT INTO changes
WITH
{% for copies, table in [("decision", "decisions"), ("confirmation", "confirmations"), ("volume", "volume")] %}
{{ copies }}_copies AS NOT MATERIALIZED (
    SELECT * FROM old_{{ table }} {% if sign > 0 %}UNION ALL SELECT * FROM new_{{ table }}{% endif %}

){{ "," if not loop.last }}
{% endfor %}
SELECT
    bucket, scope, name, segment, measure, alert, outcome, delay_bin,
    {% for column in ["n", "weight", "weight_squared", "amount", "delay"] %}
    {{ "-" if sign < 0 }}{{ column }}{{ "," if not loop.last }}
    {% endfor %}
FROM (
{% include "ledger/sql/join/join.sql" %}
)
