-- The ledger's own join, over the narrowed events. A query includes this, and goes on with its own steps.
{% import "ledger/sql/macros.sql" as m %}
{% set traced = true %}
WITH
decision_copies AS NOT MATERIALIZED (FROM narrowed_decisions),
confirmation_copies AS NOT MATERIALIZED (FROM narrowed_confirmations),
{% include "ledger/sql/join/versions.sql" %},
{% include "ledger/sql/join/decisions.sql" %},
{% include "ledger/sql/join/by_" ~ join.by ~ ".sql" %},
{% include "ledger/sql/join/incidents.sql" %},

-- The latest version of each incident. One without an id has a name of the join's making, which is not shown.
latest AS (
    SELECT *, CASE WHEN incident IN (SELECT id FROM confirmation_copies) THEN incident END AS id
    FROM versions
    WHERE superseded IS NULL
),

-- Each incident once for every count that it is in.
counted_incidents AS (
    SELECT incident, 'covered' AS measure, scope, name, segment, alerted FROM covered
    UNION ALL
    SELECT incident, 'matched', 'detector', detector, segment, alerted FROM matched
)
