{% import "ledger/sql/macros.sql" as m %}
{% include "ledger/sql/heard.sql" %}

-- Format 1 did not keep an event's source. That is known only where there is one.
{% for kind in kinds %}
INSERT INTO heard
SELECT ${{ kind }}, '{{ kind }}', {{ m.floor("time", HOUR) }}, bit_or(CAST(1 AS BIGINT) << (time % {{ HOUR }} // {{ MINUTE }}))
FROM {{ kind }}
{{ "WHERE timed" if kind == "confirmations" }}
GROUP BY ALL;
{% endfor %}
