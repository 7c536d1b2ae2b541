-- A segment has all its counts of an hour or none, so its ratios stay true to the hours that it has.
{% import "ledger/sql/macros.sql" as m %}
{% for table in ["counts", "hourly_counts"] %}
DELETE FROM {{ table }} AS kept
USING refused_hours AS refused
WHERE kept.bucket >= {{ unfrozen }} AND kept.segment = refused.segment AND {{ m.floor("kept.bucket", HOUR) }} = refused.hour;
{% endfor %}
