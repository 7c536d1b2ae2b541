-- The records of a batch that cannot be stored.
CREATE OR REPLACE TEMP TABLE refused AS
SELECT
    concat($place, '[' || part || ']', ':', position) AS place, part, position,
    split_part(problem, ':', 1) AS reason, nullif(split_part(problem, ':', 2), '') AS field, value, record,
    1 AS records
FROM (
    SELECT position, part, problem, value, record FROM incoming_rejects
    {% if cutoff %}
    UNION ALL
    SELECT position, part, 'too_old:time', CAST(make_timestamp(time) AS VARCHAR), NULL
    FROM incoming
    WHERE {% include "ledger/sql/too_old.sql" %}
    {% endif %}
);

{% include "ledger/sql/note_refused.sql" %}
