INSERT INTO {{ kind }} BY NAME
SELECT
    * EXCLUDE (position, part),
    {% if join.by == "id" and kind != "volume" %}
    key_of(id) AS key,
    {% endif %}
    CASE WHEN content IS NOT NULL THEN $origin END AS origin,
    {% if kind == "confirmations" %}
    CASE WHEN NOT timed OR id IS NULL THEN $edition END AS edition,
    {% endif %}
    $backfilled AS backfilled,
    $batch AS batch
FROM incoming
WHERE time <= $until
    {% if cutoff %}
    AND NOT ({% include "ledger/sql/too_old.sql" %})
    {% endif %}
    {% if kind == "confirmations" %}
    AND verdict IS NOT NULL
    {% endif %}
    {% if kind == "decisions" and population == "alerts" %}
    AND alert
    {% endif %}
