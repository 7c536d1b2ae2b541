-- The counted events that the new ones can affect, with all that is needed to judge them.
-- Taking too much costs time, but never changes the result.
{% import "ledger/sql/macros.sql" as m %}

CREATE OR REPLACE TEMP TABLE old_confirmations AS
SELECT * FROM counted_confirmations
WHERE key IN (SELECT key FROM new_confirmations UNION ALL SELECT key FROM new_decisions);

CREATE OR REPLACE TEMP TABLE confirmed_keys AS
SELECT key FROM new_confirmations UNION SELECT key FROM old_confirmations;

-- A confirmed id needs all of its decisions. This is the one scan that grows with the ledger.
CREATE OR REPLACE TEMP TABLE old_decisions AS
SELECT * FROM counted_decisions WHERE key IN (SELECT key FROM confirmed_keys);

-- Any other id needs only those of the same clock hour.
{% if earliest is not none %}
INSERT INTO old_decisions
SELECT * FROM counted_decisions
WHERE time >= {{ m.floor(earliest, HOUR) }} AND time < {{ m.floor(latest, HOUR) }} + {{ HOUR }}
    AND key IN (SELECT key FROM new_decisions)
    AND key NOT IN (SELECT key FROM confirmed_keys);
{% endif %}
