-- One row out for each record in: its canonical fields, or the reason why it is rejected.
-- With `spelling` plain, a reason only means that the record must be read again, with `spelling` any.
{% from "decode/sql/fields.sql" import
    check_name, check_span, check_time, read, span, span_fields, time_of, unreadable with context %}
WITH
{% if json %}
documents AS (
    SELECT
        *,
        CASE
            WHEN strlen(text) > {{ max_record_bytes }} THEN NULL
            {% if hopeful %}
            -- Most broken records are blank or cut short. Those are still checked, so that they do not end the hope.
            WHEN suffix(text, e'}\n') OR suffix(text, '}') OR suffix(text, e'}\r\n') THEN text
            {% endif %}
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
            {# Reading the values is what has a hopeful query parse the record. #}
            WHEN {{ "record_values" if hopeful else "record" }} IS NULL OR NOT prefix(record, '{') THEN 'unusual'
            {% else %}
            WHEN record IS NULL THEN CASE
                WHEN stripped(text) IS NULL THEN 'skip'
                WHEN strlen(text) > {{ max_record_bytes }} THEN 'too_large'
                ELSE 'bad_json'
            END
            WHEN NOT prefix(CASE WHEN prefix(record, '{') THEN record ELSE stripped(record) END, '{') THEN 'bad_json'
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

{% include "decode/sql/" ~ kind ~ ".sql" %}

SELECT
    -- A bare NULL has Arrow's null type, which takes no room and no time.
    row, position, {{ "NULL AS " if "part" not in columns }}part,
    {% for column in stored %}{{ "NULL AS " if column in empty }}"{{ column }}", {% endfor %}

    {% for column in extra %}{{ column }}, {% endfor %}

    {% if kind == "decisions" and by == "id" %}
    NULL AS content,
    {% else %}
    CASE WHEN {{ "true" if kind == "volume" else "id IS NULL" }} THEN md5_number_lower(
        {% if "mark" in columns %}concat(mark, ':', position, ':', element, ':', text)
        {# An export's other columns change as an incident is edited, so it is known by what is mapped. #}
        {% elif kind == "confirmations" %}''
        {# Two counters may well send equal lines. #}
        {% else %}concat({{ ordinal if kind == "volume" else "''" }}, ':', element, ':', replace(replace(replace(text, chr(10), ''), chr(13), ''), ' ', '')){% endif %}
    ) END AS content,
    {% endif %}
    problem
    {% if spelling == "any" %},
    CASE WHEN problem IS NOT NULL THEN CASE split_part(problem, ':', 2)
        {% for name in fields %}WHEN '{{ name }}' THEN left({{ name }}_text, 200) {% endfor %}
    END END AS value,
    CASE WHEN problem IS NULL THEN NULL WHEN strlen(text) <= 2000 THEN text ELSE left(stripped(text), 2000) END AS record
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
