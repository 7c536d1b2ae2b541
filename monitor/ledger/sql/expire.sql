-- An event goes once no unfrozen count can depend on it. An incident's versions go together.
{% set recent = 'greatest(time, coalesce("end", start, time) + ' ~ join.after ~ ") >= " ~ keep_from %}
DELETE FROM decisions
WHERE time < {{ keep_from }}
    {% if join.by == "id" %}
    AND key NOT IN (SELECT key FROM confirmations WHERE {{ recent }})
    {% endif %};

DELETE FROM confirmations
WHERE NOT {{ recent }}
    AND (id IS NULL OR id NOT IN (SELECT id FROM confirmations WHERE {{ recent }} AND id IS NOT NULL))
    {% if join.by == "id" %}
    AND time <> {{ TIMELESS }}
    AND NOT EXISTS (SELECT 1 FROM decisions WHERE decisions.key = confirmations.key)
    {% endif %};

DELETE FROM volume WHERE time < {{ keep_from }};
DELETE FROM counts WHERE bucket < {{ fine_from }};

CREATE OR REPLACE TEMP TABLE merged_hours AS
SELECT source, kind, hour, bit_or(minutes) FROM heard GROUP BY ALL HAVING count(*) > 1;
DELETE FROM heard WHERE (source, kind, hour) IN (SELECT (source, kind, hour) FROM merged_hours);
INSERT INTO heard SELECT * FROM merged_hours;
