-- The view from the incidents. A null segment is the total, which is not the sum of the segments:
-- one incident can be in several. Dates and amounts ride along in the groups, to save joining them back.

-- What each detector saw, by the segments of its decisions.
matched AS (
    {% for segment in ["CAST(NULL AS VARCHAR)"] + (["segment"] if segments else []) %}
    {{ "UNION ALL" if not loop.first }}
    SELECT incident, starts, began, amount, detector, {{ segment }} AS segment, min(alerted) AS alerted
    FROM matches
    GROUP BY ALL
    {% endfor %}
),

covered_places AS (
    SELECT covers.scope, covers.name, p.*
    FROM places AS p
    JOIN covers ON p.verdict IN ({{ TRUE }}, {{ IGNORE }})
        {% for field in covered %}
        AND (
            covers.{{ field }} IS NULL OR lower(covers.{{ field }}) = lower(p.{{ field }})
            -- A list is kept as its JSON.
            OR prefix(p.{{ field }}, '[') AND contains(lower(p.{{ field }}), lower(to_json(covers.{{ field }})))
        )
        {% endfor %}
),

incident_marks AS (
    SELECT scope, name, incident, starts, began, amount, own_segment, true AS owed, false AS judged, NULL AS alerted
    FROM covered_places
    WHERE verdict = {{ TRUE }}
    UNION ALL
    SELECT scope, name, incident, starts, began, amount, own_segment, false, true, alerted
    FROM matches
    JOIN (SELECT * FROM members SEMI JOIN covers USING (scope, name)) AS answering USING (detector)
),

-- What each scope answers for, seen or not, by the incidents' own segments.
answered AS (
    {% for segment in ["CAST(NULL AS VARCHAR)"] + (["own_segment"] if segments and population == "alerts" else []) %}
    {{ "UNION ALL" if not loop.first }}
    SELECT
        incident, starts, began, amount, scope, name, {{ segment }} AS segment,
        bool_or(judged) AS judged, min(alerted) AS alerted
    FROM incident_marks
    {{ "WHERE scope <> 'group'" if not loop.first }}
    GROUP BY ALL
    HAVING bool_or(owed)
    {% endfor %}
),

-- An incident that met no decision is no miss if its decisions may have come before the first that we have.
{% set undated = "began IS NULL AND starts < " ~ (beginning + join.horizon) %}
{% if beginning %}
doubtful AS (SELECT * FROM answered WHERE NOT judged AND {{ undated }}),
{% endif %}

covered AS NOT MATERIALIZED (
    SELECT * FROM answered
    {% if beginning %}
    WHERE judged OR NOT (starts < {{ beginning }} OR {{ undated }})
    {% endif %}
)
