-- Reports the records of one kind that were left out of their segments. Copies cancel out in `changes`.
{% import "ledger/sql/macros.sql" as m %}
CREATE OR REPLACE TEMP TABLE refused AS
SELECT
    $source AS place, 0 AS part, row_number() OVER (ORDER BY min(bucket), segment) AS position,
    CASE WHEN length(segment) > {{ longest }} THEN 'segment_too_long' ELSE 'too_many_segments' END AS reason,
    'segment' AS field, left(replace(segment, chr(31), ', '), 200) AS value, CAST(NULL AS VARCHAR) AS record,
    sum(CASE WHEN measure = 'volume' THEN sign(n) ELSE n END) AS records
FROM (SELECT *, {{ m.floor("bucket", HOUR) }} AS hour FROM changes WHERE bucket >= {{ cutoff }}) AS changed
SEMI JOIN refused_hours USING (segment, hour)
-- An incident is also under each detector that covers it.
WHERE measure = $measure AND (measure = 'decision' OR scope = 'combined')
GROUP BY segment
HAVING records > 0;

{% include "ledger/sql/note_refused.sql" %}
