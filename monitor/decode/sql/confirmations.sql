typed AS (
    SELECT
        *,
        {{ read("time", time_of("time"), "BIGINT") }} AS time_given,
        {{ read("start", time_of("start"), "BIGINT") }} AS start,
        {% if by == "id" %}
        -- One verdict may close a case of many alerts.
        unnest(coalesce({{ spelling }}_names(id_text), [NULL])) AS id,
        {% else %}
        {{ read("id", spelling ~ "_name(id_text)", "VARCHAR") }} AS id,
        {% endif %}
        {{ read("entity", spelling ~ "_names(entity_text)", "VARCHAR[]") }} AS entities,
        {{ read("withdrawn", spelling ~ "_boolean(withdrawn_text)", "BOOLEAN") }} AS withdrawn,
        {{ read("heartbeat", spelling ~ "_boolean(heartbeat_text)", "BOOLEAN") }} AS heartbeat,
        -- A heartbeat is the one event without a verdict. The ledger notes its time, and does not store it.
        CASE
            WHEN heartbeat THEN NULL
            WHEN withdrawn THEN CAST({{ UNKNOWN }} AS TINYINT)
            ELSE {{ spelling }}_verdict(incident_text)
        END AS verdict,
        {{ span_fields() }}
    FROM mapped
),

completed AS (
    SELECT
        *,
        coalesce(time_given, received, start{{ "" if timeless is none else ", %d" % timeless }}) AS time,
        coalesce(time_given, received) IS NOT NULL AS timed,
        {{ span("coalesce(start, time_given, received)", "coalesce(time_given, received)") }}
    FROM typed
),

checked AS (
    SELECT
        *,
        CASE
            {{ unreadable("start", "start", "time") }}
            WHEN start NOT BETWEEN {{ earliest }} AND {{ latest }} THEN 'bad_time:start'
            {{ check_time() }}
            WHEN heartbeat THEN NULL
            {% if spelling == "plain" %}
            {{ unreadable("heartbeat", "heartbeat") }}
            {% endif %}
            {{ unreadable("withdrawn", "withdrawn") }}
            WHEN NOT incident_present AND withdrawn IS NOT TRUE THEN 'missing_incident:incident'
            WHEN verdict IS NULL THEN 'bad_incident:incident'
            {% if by == "id" %}
            WHEN id IS NULL THEN 'missing_id:id'
            {% else %}
            -- Withdrawing an incident needs only its id.
            WHEN entities IS NULL AND (id IS NULL OR verdict >= {{ IGNORE }}) THEN 'missing_entity:entity'
            {% endif %}
            {{ check_name("id") }}
            {% if spelling == "plain" %}
            {{ unreadable("entity", "entities") }}
            {% endif %}
            WHEN is_structure(entities[1]) THEN 'bad_value:entity'
            {{ check_span("coalesce(start, time)") }}
        END AS complaint
    FROM completed
)
