-- Every reject is counted, and the latest of each source and reason are kept to be looked at.
CREATE OR REPLACE TEMP TABLE refused AS
SELECT
    concat($place, '[' || part || ']', ':', position) AS place, part, position,
    split_part(problem, ':', 1) AS reason, nullif(split_part(problem, ':', 2), '') AS field, value, record
FROM (
    SELECT position, part, problem, value, record FROM incoming_rejects
    {% if cutoff %}
    UNION ALL
    SELECT position, part, 'too_old:time', CAST(make_timestamp(time) AS VARCHAR), NULL
    FROM incoming
    WHERE {% include "ledger/sql/too_old.sql" %}
    {% endif %}
);

MERGE INTO reject_totals AS totals
USING (SELECT $source AS source, reason, count(*) AS n FROM refused GROUP BY reason) AS more USING (source, reason)
WHEN MATCHED THEN UPDATE SET n = totals.n + more.n
WHEN NOT MATCHED THEN INSERT;

INSERT INTO rejects
SELECT $batch, $source, place, reason, field, value, record
FROM refused
QUALIFY row_number() OVER (PARTITION BY reason ORDER BY part, position) <= {{ kept }}
ORDER BY part, position;

DELETE FROM rejects
WHERE rowid IN (
    SELECT rowid FROM rejects QUALIFY row_number() OVER (PARTITION BY source, reason ORDER BY batch DESC, rowid) > {{ kept }}
)
