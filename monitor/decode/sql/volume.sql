typed AS (
    SELECT
        *,
        {{ time_of("time") }} AS time_given,
        {{ read("entity", spelling ~ "_name(entity_text)", "VARCHAR") }} AS entity,
        {{ spelling }}_number(count_text, {{ mark }}) AS count_given
    FROM mapped
),

checked AS (
    SELECT
        *,
        time_given AS time,
        TRY_CAST(count_given AS BIGINT) AS count,
        CASE
            {{ check_time() }}
            {{ check_name("entity") }}
            {{ unreadable("count", "count_given", "number") }}
            WHEN count_given IS NULL THEN 'bad_value:count'
            WHEN count_given NOT BETWEEN 0 AND 1e12 OR count_given % 1 <> 0 THEN 'bad_value:count'
        END AS complaint
    FROM typed
)
