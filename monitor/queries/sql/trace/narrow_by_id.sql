-- From `wanted_keys`: all that is stored about those ids.
CREATE OR REPLACE TEMP TABLE narrowed_decisions AS
SELECT * FROM decisions WHERE key IN (SELECT key FROM wanted_keys);

CREATE OR REPLACE TEMP TABLE narrowed_confirmations AS
SELECT * FROM confirmations WHERE key IN (SELECT key FROM wanted_keys);
