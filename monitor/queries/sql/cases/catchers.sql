-- How many incidents each set of detectors caught, to the exclusion of all others.
{% import "ledger/sql/macros.sql" as m %}
WITH
chosen_decisions AS NOT MATERIALIZED (
    SELECT * FROM decisions
    WHERE time >= {{ since }}
        {% if join.by == "id" %}
        AND key IN (SELECT key FROM confirmations)
        {% endif %}
),
{% include "queries/sql/cases/join.sql" %},

catchers AS (
    SELECT incident, list(DISTINCT detector ORDER BY detector) AS detectors
    FROM matched
    WHERE segment IS NULL AND alerted IS NOT NULL AND starts >= {{ start }} AND starts < {{ end }}
    GROUP BY incident
)

SELECT detectors, count(*) FROM catchers GROUP BY detectors
