-- One row out for each record in: its canonical fields, or the reason why it is rejected.
-- With `spelling` plain, a reason only means that the record must be read again, with `spelling` any.
WITH
{% if json %}
documents AS (
    SELECT
        *,
        CASE
            WHEN strlen(text) > {{ max_record_bytes }} THEN NULL
            WHEN json_valid(text) THEN text
            {% if spelling == "any" %}
            WHEN json_valid(without_surrogates(text)) THEN without_surrogates(text)
            {% endif %}
        END AS record
    FROM raw
),

{% if array %}
-- A record without the array still gives a row, so that it is rejected rather than lost.
listed AS (
    SELECT
        *,
        CASE json_type(inside) WHEN 'ARRAY' THEN json_extract(inside, '$[*]') WHEN 'OBJECT' THEN [inside] ELSE [NULL] END
        {% if truncated %}
        || CASE WHEN TRY_CAST({{ truncated }} AS BIGINT) > 0 THEN [CAST('"truncated"' AS JSON)] ELSE [] END
        {% endif %}
        AS elements
    FROM (SELECT *, {{ array }} AS inside FROM documents)
),

items AS (SELECT *, unnest(elements) AS item, generate_subscripts(elements, 1) AS element FROM listed),
{% else %}
items AS (SELECT *, 0 AS element FROM documents),
{% endif %}

extracted AS (
    SELECT
        *
        {% for document, pointers in pointers.items() %}
        , json_extract_string({{ document }}, {{ pointers }}) AS {{ document }}_values
        {% endfor %}
    FROM items
),
{% else %}
extracted AS (SELECT *, 0 AS element FROM raw),
{% endif %}

mapped AS (
    SELECT
        row, position, element,
        {{ "part" if "part" in columns else "CAST(NULL AS BIGINT)" }} AS part,
        {{ "received" if "received" in columns else "CAST(NULL AS BIGINT)" }} AS received,
        {% if "mark" in columns %}mark,{% endif %}
        {{ text }} AS text,
        CASE
            {% if "fault" in columns %}
            WHEN fault IS NOT NULL THEN fault
            {% endif %}
            {% if json %}
            -- Blank lines and Kafka's tombstones.
            {% if spelling == "plain" %}
            WHEN record IS NULL OR NOT prefix(record, '{') THEN 'unusual'
            {% else %}
            WHEN record IS NULL THEN CASE
                WHEN stripped(text) IS NULL THEN 'skip'
                WHEN strlen(text) > {{ max_record_bytes }} THEN 'too_large'
                ELSE 'bad_json'
            END
            WHEN NOT prefix(stripped(record), '{') THEN 'bad_json'
            {% endif %}
            {% endif %}
            {% if truncated %}
            WHEN CAST(item AS VARCHAR) = '"truncated"' THEN 'truncated'
            {% endif %}
            WHEN NOT ({{ where }}) THEN 'skip'
            {% if array %}
            WHEN item IS NULL THEN 'missing_array'
            {% endif %}
        END AS fault,
        {% if kind == "confirmations" %}
        {{ incident_present }} AS incident_present,
        {% endif %}
        {% for name, expression in fields.items() %}
        {{ expression }} AS {{ name }}_text{{ "," if not loop.last }}
        {% endfor %}
    FROM extracted
),

{% macro time_of(name) %}
    {% if serial_dates %}
    coalesce(from_serial(any_number({{ name }}_text, {{ mark }})), {{ spelling }}_time({{ name }}_text, {{ day_first }}))
    {% elif time_format %}
    coalesce(epoch_us(CAST(try_strptime(stripped({{ name }}_text), {{ time_format }}) AS TIMESTAMPTZ)), {{ spelling }}_time({{ name }}_text, NULL))
    {% else %}
    {{ spelling }}_time({{ name }}_text, {{ day_first }})
    {% endif %}
{% endmacro %}

{# A field that nothing maps is null without any work. #}
{% macro read(name, expression, type) %}
    {{ "CAST(NULL AS " ~ type ~ ")" if name in absent else expression }}
{% endmacro %}

{% macro span_fields() %}
    {{ read("end", time_of("end"), "BIGINT") }} AS end_given,
    {{ read("duration", spelling ~ "_duration(duration_text, " ~ duration_unit ~ ", " ~ mark ~ ")", "BIGINT") }} AS duration,
    {{ read("open", spelling ~ "_boolean(open_text)", "BOOLEAN") }} AS open_given,
    {{ read("amount", spelling ~ "_number(amount_text, " ~ mark ~ ")", "DOUBLE") }} AS amount_given
{% endmacro %}

{# A placeholder such as year 1 or 9999 is how programs write "not ended yet". #}
{# `known` is a time at which the record's word on being open was true. #}
{% macro span(start, known) %}
    end_given NOT BETWEEN {{ ancient }} AND {{ remote }} AS placeholder,
    CASE
        WHEN end_given BETWEEN {{ earliest }} AND {{ latest }} THEN end_given
        WHEN duration BETWEEN -{{ latest }} AND {{ latest }} THEN least({{ start }}, {{ latest }}) + duration
    END AS real_end,
    CASE
        WHEN coalesce(open_given, placeholder) THEN true
        WHEN NOT open_given AND real_end IS NULL THEN false
    END AS open,
    CASE
        WHEN open THEN greatest(least({{ start }}, {{ latest }}) + {{ open_for }}, {{ known }})
        WHEN NOT open THEN greatest({{ start }}, {{ known }})
        ELSE real_end
    END AS "end",
    TRY_CAST(amount_given AS DECIMAL(18, 4)) AS amount
{% endmacro %}

{# The checks are WHEN clauses that give a reason and, after a colon, the field at fault. #}
{% macro unreadable(name, value, kind="") %}
    {% if name not in absent and spelling == "plain" %}
    WHEN {{ value }} IS NULL AND {{ name }}_text <> '' THEN 'unusual'
    {% elif name not in absent %}
    WHEN {{ value }} IS NULL AND {{ name }}_text IS NOT NULL AND NOT blank({{ name }}_text) THEN CASE
        {% if kind == "time" %}
        WHEN is_numeric_date({{ name }}_text) AND {{ day_first }} IS NULL THEN 'ambiguous_date:{{ name }}'
        ELSE 'bad_time:{{ name }}'
        {% else %}
        WHEN {{ "true" if kind == "number" else "false" }} AND is_ambiguous_number({{ name }}_text, {{ mark }}) THEN 'ambiguous_number:{{ name }}'
        ELSE 'bad_{{ name if name == "alert" else "value" }}:{{ name }}'
        {% endif %}
    END
    {% endif %}
{% endmacro %}

{% macro check_time() %}
    {% if timeless is none %}
    {{ unreadable("time", "time_given", "time") }}
    WHEN time IS NULL THEN 'missing_time:time'
    WHEN time < {{ earliest }} THEN 'bad_time:time'
    {% endif %}
    WHEN time > $tomorrow THEN 'future:time'
{% endmacro %}

{% macro check_name(name) %}
    {% if name not in absent %}
    {% if spelling == "plain" %}
    {{ unreadable(name, name) }}
    {% else %}
    WHEN is_structure({{ name }}) THEN 'bad_value:{{ name }}'
    WHEN is_rounded({{ name }}_text) THEN 'rounded_id:{{ name }}'
    {% endif %}
    {% endif %}
{% endmacro %}

{% macro check_span(start) %}
    {{ unreadable("end", "end_given", "time") }}
    WHEN end_given NOT BETWEEN {{ earliest }} AND {{ latest }} AND NOT placeholder AND open IS NOT TRUE THEN 'bad_time:end'
    {{ unreadable("duration", "duration", "number") }}
    {{ unreadable("open", "open_given") }}
    {{ unreadable("amount", "amount", "number") }}
    WHEN "end" < {{ start }} THEN 'ends_before_start:end'
    WHEN "end" - {{ start }} > {{ longest_span }} OR duration > {{ longest_span }} THEN 'too_long:end'
{% endmacro %}

{% include "decode/sql/" ~ kind ~ ".sql" %}

SELECT
    row, position, part,
    {{ stored | join(", ") }},
    {% for column in extra %}{{ column }}, {% endfor %}

    CASE WHEN {{ "true" if kind == "volume" else "id IS NULL" }} THEN md5_number_lower(
        {% if "mark" in columns %}concat(mark, ':', position, ':', element, ':', text)
        {# An export's other columns change as an incident is edited, so it is known by what is mapped. #}
        {% elif kind == "confirmations" %}''
        {# Two counters may well send equal lines. #}
        {% else %}concat({{ ordinal if kind == "volume" else "''" }}, ':', element, ':', replace(replace(replace(text, chr(10), ''), chr(13), ''), ' ', '')){% endif %}
    ) END AS content,
    problem
    {% if spelling == "any" %},
    CASE WHEN problem IS NOT NULL THEN CASE split_part(problem, ':', 2)
        {% for name in fields %}WHEN '{{ name }}' THEN left({{ name }}_text, 200) {% endfor %}
    END END AS value,
    CASE WHEN problem IS NOT NULL THEN left(stripped(text), 2000) END AS record
    {% endif %}

FROM (
    SELECT
        *,
        {% for column in extra %}
        {{ read(column, spelling ~ "_name(" ~ column ~ "_text)", "VARCHAR") }} AS {{ column }},
        {% endfor %}
        CASE
            WHEN fault IS NOT NULL THEN fault
            {% for name in (fields if damaged else []) %}
            WHEN contains({{ name }}_text, chr(65533)) THEN 'bad_encoding:{{ name }}'
            {% endfor %}
            {% for column in (extra if spelling == "plain" else []) %}
            {{ unreadable(column, column) }}
            {% endfor %}
            ELSE complaint
        END AS problem
    FROM checked
)
