typed AS (
    SELECT
        *,
        {{ time_of("time") }} AS time_given,
        {{ read("id", "tidy(id_text)", "VARCHAR") }} AS id,
        {{ read("entity", "tidy(entity_text)", "VARCHAR") }} AS entity,
        coalesce({{ read("detector", "tidy(detector_text)", "VARCHAR") }}, '{{ default_detector }}') AS detector,
        {{ read("alert", "as_boolean(alert_text)", "BOOLEAN") }} AS alert_given,
        {{ read("score", "as_number(score_text, " ~ mark ~ ")", "DOUBLE") }} AS score,
        {{ read("weight", "TRY_CAST(as_number(weight_text, " ~ mark ~ ") AS DECIMAL(18, 6))", "DECIMAL(18, 6)") }} AS weight,
        {{ read("observable", "as_boolean(observable_text)", "BOOLEAN") }} AS observable,
        {{ span_fields() }}
    FROM mapped
),

completed AS (
    SELECT
        *,
        time_given AS time,
        {% if thresholds %}
        coalesce(alert_given, score >= {{ thresholds }}[list_position({{ detectors }}, detector)]) AS alert,
        {% else %}
        alert_given AS alert,
        {% endif %}
        {{ span("time_given") }}
    FROM typed
),

checked AS (
    SELECT
        *,
        CASE
            {{ check_time() }}
            WHEN {{ by }} IS NULL THEN 'missing_{{ by }}:{{ by }}'
            {{ check_name("id") }}
            {{ check_name("entity") }}
            {{ check_name("detector") }}
            {{ unreadable("alert", "alert_given") }}
            {{ unreadable("score", "score", "number") }}
            WHEN alert IS NULL THEN CASE WHEN score IS NULL THEN 'missing_alert:alert' ELSE 'missing_threshold:detector' END
            {{ unreadable("weight", "weight", "number") }}
            WHEN weight NOT BETWEEN 0.001 AND 1000000 THEN 'bad_value:weight'
            {{ unreadable("observable", "observable") }}
            {{ check_span("time") }}
        END AS complaint
    FROM completed
)
