{% import "ledger/sql/macros.sql" as m %}
-- Folds corrections into their buckets, and restores the time order that lets a window skip the rest.
{% for table in ["counts", "hourly_counts"] %}
CREATE OR REPLACE TEMP TABLE compacted AS {{ m.summed("(SELECT * FROM " ~ table ~ " WHERE bucket >= " ~ since ~ ")") }};
DELETE FROM {{ table }} WHERE bucket >= {{ since }};
INSERT INTO {{ table }} SELECT * FROM compacted ORDER BY bucket;
{% endfor %}
DROP TABLE compacted;
