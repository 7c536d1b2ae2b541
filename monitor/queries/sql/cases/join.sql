-- The join's named steps over the stored events, up to the incidents. The including query says which decisions.
-- The score rides in `amount`, which the join carries along and of which copies keep the greatest.
decision_copies AS NOT MATERIALIZED (SELECT * REPLACE (score AS amount) FROM chosen_decisions),
confirmation_copies AS NOT MATERIALIZED (SELECT * FROM confirmations),
{% include "ledger/sql/join/versions.sql" %},
{% include "ledger/sql/join/decisions.sql" %},
{% include "ledger/sql/join/by_" ~ join.by ~ ".sql" %},
{% include "ledger/sql/join/incidents.sql" %}
