-- Gives places to the segments of a pass's `changes`, and finds those of their hours that cannot be counted.
{% import "ledger/sql/macros.sql" as m %}
{% set next_turn = "(SELECT coalesce(max(turn), 0) + 1 FROM crowded_hours)" %}
DELETE FROM segment_places WHERE last_hour < {{ unfrozen }};

CREATE OR REPLACE TEMP TABLE segment_hours AS
SELECT segment, {{ m.floor("bucket", HOUR) }} AS hour, min(bucket) AS first
FROM changes
WHERE segment IS NOT NULL AND bucket >= {{ cutoff }}
GROUP BY ALL;

UPDATE segment_places AS places SET last_hour = seen.hour
FROM (SELECT segment, max(hour) AS hour FROM segment_hours GROUP BY segment) AS seen
WHERE seen.segment = places.segment AND seen.hour > places.last_hour;

INSERT INTO segment_places
SELECT segment, {{ next_turn }}, max(hour)
FROM segment_hours
ANTI JOIN segment_places USING (segment)
WHERE length(segment) <= {{ longest }}
GROUP BY segment
QUALIFY row_number() OVER (ORDER BY min(first), segment) <= {{ most }} - (SELECT count(*) FROM segment_places);

-- A segment that got its place late may have been refused in an hour that was crowded by then. It stays out of
-- that hour, or a correction would take back a count that was never kept.
CREATE OR REPLACE TEMP TABLE refused_hours AS
SELECT segment, hour
FROM segment_hours
LEFT JOIN segment_places AS places USING (segment)
LEFT JOIN crowded_hours AS crowded USING (hour)
WHERE places.turn IS NULL OR crowded.turn < places.turn;

INSERT INTO crowded_hours
SELECT DISTINCT hour, {{ next_turn }}
FROM refused_hours
ANTI JOIN crowded_hours USING (hour)
WHERE length(segment) <= {{ longest }};

SELECT count(*) FROM refused_hours
