-- The counted events that the new ones can affect, with all that is needed to judge them.
-- Taking too much costs time, but never changes the result.
{% from "ledger/sql/macros.sql" import confirmations_meeting with context %}

-- The touched stretches are cut into cells, so that finding their decisions is an equality join.
CREATE OR REPLACE TEMP TABLE old_decisions AS
SELECT d.*
FROM counted_decisions AS d
SEMI JOIN (SELECT entity, unnest(range(earliest // {{ cell }}, latest // {{ cell }} + 1)) AS cell FROM touched) AS cells
    ON cells.entity = d.entity AND cells.cell = d.time // {{ cell }}
WHERE d.time BETWEEN {{ earliest }} AND {{ latest }};

CREATE OR REPLACE TEMP TABLE old_confirmations AS
{{ confirmations_meeting("(SELECT entity, min(earliest) AS earliest, max(latest) AS latest FROM touched GROUP BY entity)", reach) }};
