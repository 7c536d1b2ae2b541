-- `turn` orders the passes: it tells whether a segment got its place before or after an hour became crowded.
-- A ledger from before these tables gives a place to every segment that it has.
CREATE TABLE IF NOT EXISTS segment_places AS
SELECT segment, CAST(0 AS BIGINT) AS turn, max(bucket) AS last_hour
FROM hourly_counts
WHERE segment IS NOT NULL AND bucket >= {{ unfrozen }}
GROUP BY segment;

-- The hours in which some segment found no place.
CREATE TABLE IF NOT EXISTS crowded_hours (hour BIGINT, turn BIGINT);
