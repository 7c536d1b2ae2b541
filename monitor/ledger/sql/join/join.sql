-- The one definition of what is counted: a pure function from events to counts. It knows nothing of storage.
--
-- Reads the relations `decision_copies`, `confirmation_copies` and `volume_copies`, and two small tables:
--   members (detector, scope, name)   each detector under its own name, its groups and the fleet
--   covers (scope, name, fields...)   who answers for which incidents; a null field matches any value
--
-- With `traced` defined, decisions also carry what only a person needs, such as scores. Counting does not pay for that.
{% import "ledger/sql/macros.sql" as m %}
WITH
{% include "ledger/sql/join/versions.sql" %},
{% include "ledger/sql/join/decisions.sql" %},
{% include "ledger/sql/join/by_" ~ join.by ~ ".sql" %},
{% include "ledger/sql/join/incidents.sql" %},
{% if slots %}
{% include "ledger/sql/join/slots.sql" %},
{% endif %}
{% include "ledger/sql/join/counts.sql" %}
