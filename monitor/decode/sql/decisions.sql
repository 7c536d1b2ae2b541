typed AS (
    SELECT
        *,
        {{ time_of("time") }} AS time_given,
        {{ read("id", spelling ~ "_name(id_text)", "VARCHAR") }} AS id,
        {{ read("entity", spelling ~ "_name(entity_text)", "VARCHAR") }} AS entity,
        {{ read("detector", spelling ~ "_name(detector_text)", "VARCHAR") }} AS detector_given,
        coalesce(detector_given, '{{ default_detector }}') AS detector,
        {{ read("alert", spelling ~ "_boolean(alert_text)", "BOOLEAN") }} AS alert_given,
        {{ read("score", spelling ~ "_number(score_text, " ~ mark ~ ")", "DOUBLE") }} AS score,
        {{ read("weight", "TRY_CAST(" ~ spelling ~ "_number(weight_text, " ~ mark ~ ") AS DECIMAL(18, 6))", "DECIMAL(18, 6)") }} AS weight,
        {{ read("observable", spelling ~ "_boolean(observable_text)", "BOOLEAN") }} AS observable,
        {{ span_fields() }}
    FROM mapped
),

completed AS (
    SELECT
        *,
        {{ "time_given" if timeless is none else "CAST(%d AS BIGINT)" % timeless }} AS time,
        {% if thresholds %}
        coalesce(alert_given, score >= {{ thresholds }}[list_position({{ detectors }}, detector)]) AS alert,
        {% else %}
        alert_given AS alert,
        {% endif %}
        {{ span("time_given", "time_given") }}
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
            {{ check_name("detector", "detector_given") }}
            WHEN strlen(detector_given) > {{ max_name_length }} AND length(detector_given) > {{ max_name_length }}
                THEN 'name_too_long:detector'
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
