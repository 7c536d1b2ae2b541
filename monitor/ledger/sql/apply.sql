{% import "ledger/sql/macros.sql" as m %}
-- What is dated before the cutoff is frozen.
{% set unfrozen = "(SELECT * FROM changes WHERE bucket >= " ~ cutoff ~ ")" %}
INSERT INTO hourly_counts {{ m.summed(unfrozen, m.floor("parts.bucket", HOUR)) }};
INSERT INTO counts {{ m.summed(unfrozen) }};
