-- Each table's events as those already counted, and those that this pass counts.
{% for table, (counted, through) in batches.items() %}
CREATE OR REPLACE TEMP VIEW counted_{{ table }} AS
SELECT rowid AS row, * FROM {{ table }} WHERE batch <= {{ counted }};

CREATE OR REPLACE TEMP VIEW new_{{ table }} AS
SELECT rowid AS row, * FROM {{ table }} WHERE batch > {{ counted }} AND batch <= {{ through }};
{% endfor %}

-- Copies of a volume record have the same time.
CREATE OR REPLACE TEMP TABLE old_volume AS
SELECT * FROM counted_volume WHERE time IN (SELECT time FROM new_volume);

CREATE OR REPLACE TEMP TABLE changes AS SELECT * FROM counts LIMIT 0;
