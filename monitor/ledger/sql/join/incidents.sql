-- The view from the incidents. A null segment is the total, which is not the sum of the segments:
-- one incident can be in several.
incidents AS (
    SELECT
        incident, starts, amount,
        -- By id, a start that was not given is only the time of the confirmation.
        {{ "CASE WHEN start_given THEN starts END" if join.by == "id" else "starts" }} AS began
    FROM versions
    WHERE superseded IS NULL AND verdict = {{ TRUE }}
),

-- What each detector saw, by the segments of its decisions.
matched AS (
    SELECT incident, detector, CAST(NULL AS VARCHAR) AS segment, min(alerted) AS alerted
    FROM matches
    GROUP BY incident, detector
    {% if segments %}
    UNION ALL
    SELECT incident, detector, segment, min(alerted) FROM matches GROUP BY incident, detector, segment
    {% endif %}
),

covered_places AS (
    SELECT DISTINCT
        covers.scope, covers.name, p.incident, p.entity, p.verdict, p.starts, p.ends,
        {{ m.segment_of(segments, "p") }} AS segment
    FROM places AS p
    JOIN covers ON p.verdict IN ({{ TRUE }}, {{ IGNORE }})
        {% for field in covered %}
        AND (covers.{{ field }} IS NULL OR covers.{{ field }} = p.{{ field }})
        {% endfor %}
),

place_outcomes AS (
    SELECT c.scope, c.name, c.incident, c.segment, seen.incident IS NOT NULL AS judged, seen.alerted
    FROM covered_places AS c
    LEFT JOIN (
        SELECT members.scope, members.name, incident, entity, min(alerted) AS alerted
        FROM matches
        JOIN members ON members.detector = matches.detector
        GROUP BY ALL
    ) AS seen
        ON seen.scope = c.scope AND seen.name = c.name AND seen.incident = c.incident
        AND seen.entity IS NOT DISTINCT FROM c.entity
    WHERE c.verdict = {{ TRUE }}
),

-- What each scope answers for, seen or not, by the incidents' own segments.
covered AS (
    SELECT scope, name, incident, CAST(NULL AS VARCHAR) AS segment, bool_or(judged) AS judged, min(alerted) AS alerted
    FROM place_outcomes
    GROUP BY scope, name, incident
    {% if segments and population == "alerts" %}
    UNION ALL
    SELECT scope, name, incident, segment, bool_or(judged), min(alerted)
    FROM place_outcomes
    WHERE scope <> 'group'
    GROUP BY scope, name, incident, segment
    {% endif %}
)
