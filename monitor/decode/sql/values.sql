-- Text to values. Each macro tries the common spelling first, since that is nearly all of the work.

CREATE MACRO stripped(text) AS nullif(trim(text, e' \t\r\n' || chr(160) || chr(8239) || chr(65279)), '');

-- Without surrounding space, null if empty, and 17.0 as 17.
CREATE MACRO tidy(text) AS CASE
    WHEN regexp_full_match(text, '[!-~]([ -~]*[!-~])?') AND NOT (suffix(text, '0') AND contains(text, '.')) THEN text
    ELSE regexp_replace(replace(stripped(text), chr(31), ' '), '^(-?\d+)\.0+$', '\1')
END;

CREATE MACRO comparable(text) AS lower(coalesce(tidy(text), ''));
CREATE MACRO escaped(text) AS replace(replace(text, '\', '\\'), '|', '\|');

-- How exports write that there is no value. Not applied to ids or entities: NA is also a region.
CREATE MACRO blank(text) AS comparable(text) IN ('', 'null', 'none', 'nan', 'nat', 'na', 'n/a', '#n/a', '\n', '-');

CREATE MACRO is_list(text) AS CASE WHEN prefix(text, '[') THEN json_valid(text) ELSE false END;
CREATE MACRO as_list(text) AS from_json(CASE WHEN is_list(text) THEN text END, '["VARCHAR"]');
CREATE MACRO as_names(text) AS CASE
    WHEN is_list(text) THEN nullif(list_sort(list_distinct(list_transform(as_list(text), lambda name: tidy(name)))), [])
    WHEN tidy(text) IS NOT NULL THEN [tidy(text)]
END;
CREATE MACRO is_structure(text) AS CASE WHEN prefix(text, '[') OR prefix(text, '{') THEN json_valid(text) ELSE false END;

-- A long number that a spreadsheet or a float has cut short, such as 1.23457E+15.
CREATE MACRO is_rounded(text) AS CASE
    WHEN contains(text, '+') THEN regexp_full_match(text, '\d([.,]\d+)?[eE]\+\d\d') ELSE false
END;

CREATE MACRO as_boolean(text) AS CASE
    WHEN text = 'false' THEN false
    WHEN text = 'true' THEN true
    WHEN text IS NULL THEN NULL
    WHEN comparable(text) IN ('true', 't', 'yes', 'y', '1', '1,0', 'on', 'wahr', 'vrai', 'verdadero', 'ja', 'oui') THEN true
    WHEN comparable(text) IN ('false', 'f', 'no', 'n', '0', '0,0', 'off', 'falsch', 'faux', 'falso', 'nein', 'non') THEN false
END;

CREATE MACRO as_verdict(text) AS CAST(CASE
    WHEN as_boolean(text) THEN {{ TRUE }}
    WHEN NOT as_boolean(text) THEN {{ FALSE }}
    WHEN comparable(text) = 'ignore' THEN {{ IGNORE }}
    WHEN comparable(text) = 'unknown' OR blank(text) THEN {{ UNKNOWN }}
END AS TINYINT);

-- 1,234 is a thousand or about one, unless the source says which mark is its decimal one.
CREATE MACRO is_ambiguous_number(text) AS regexp_full_match(stripped(text), '[-+]?[1-9]\d{0,2},\d{3}');

CREATE MACRO ungrouped(text, mark) AS TRY_CAST(CASE
    WHEN mark IS NULL AND is_ambiguous_number(text) THEN NULL
    WHEN mark IS DISTINCT FROM ',' AND regexp_full_match(text, '[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?')
        THEN replace(text, ',', '')
    WHEN mark IS DISTINCT FROM '.' AND regexp_full_match(text, '[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?')
        THEN replace(replace(text, '.', ''), ',', '.')
    WHEN regexp_full_match(text, '[-+]?\d*\.\d+') THEN text
END AS DOUBLE);

CREATE MACRO as_number(text, mark) AS CASE
    WHEN text IS NULL THEN NULL
    WHEN mark IS DISTINCT FROM ',' AND isfinite(TRY_CAST(text AS DOUBLE)) THEN CAST(text AS DOUBLE)
    ELSE ungrouped(replace(regexp_replace(text, '[\s\x{a0}\x{202f}''$€£¥%]', '', 'g'), '−', '-'), mark)
        / CASE WHEN contains(text, '%') THEN 100 ELSE 1 END
END;

-- Seconds, milliseconds, microseconds or nanoseconds: dates since 1980 tell them apart by size.
CREATE MACRO epoch_unit(number) AS CASE
    WHEN number < 100000000000 THEN 1000000 WHEN number < 100000000000000 THEN 1000 ELSE 1
END;

CREATE MACRO from_epoch(text) AS CASE
    WHEN strlen(text) >= 18 AND NOT contains(text, '.') THEN TRY_CAST(text AS BIGINT) // 1000
    WHEN NOT contains(text, '.') THEN TRY_CAST(text AS BIGINT) * epoch_unit(TRY_CAST(text AS BIGINT))
    WHEN strpos(text, '.') <= 12 THEN TRY_CAST(split_part(text, '.', 1) || rpad(split_part(text, '.', 2), 6, '0') AS BIGINT)
    ELSE TRY_CAST(CAST(TRY_CAST(text AS DECIMAL(24, 3)) AS DECIMAL(30, 3)) * epoch_unit(TRY_CAST(text AS DOUBLE)) AS BIGINT)
END;

-- Day and month as numbers with slashes or dashes, whose order differs by country.
CREATE MACRO is_numeric_date(text) AS regexp_matches(stripped(text), '^\d\d?[/-]\d\d?[/-]\d\d(\d\d)?\b');

{% set clocks = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%n", " %I:%M %p", " %I:%M:%S %p"] %}
{% macro formats(dates) %}[
    {%- for date in dates %}{% for clock in clocks %}'{{ date }}{{ clock }}', {% endfor %}{% endfor -%}
]{% endmacro %}

CREATE MACRO from_local(text, day_first) AS CASE
    WHEN NOT is_numeric_date(text) THEN try_strptime(
        regexp_replace(regexp_replace(text, '^[A-Za-z]{3,9}, ', ''), ',| AT ', ' ', 'g'),
        {{ formats(["%d.%m.%y", "%d.%m.%Y", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y"]) }}
        || ['%Y%m%d %H%M%S', '%Y%m%d %H%M%S.%n']
    )
    WHEN day_first THEN try_strptime(translate(text, '-,', '/'), {{ formats(["%d/%m/%y", "%d/%m/%Y"]) }})
    WHEN NOT day_first THEN try_strptime(translate(text, '-,', '/'), {{ formats(["%m/%d/%y", "%m/%d/%Y"]) }})
END;

-- Abbreviations such as IST and CST name several zones each, so only offsets and UTC are read.
{% set zone = "'(:\\d\\d|\\d{6}|[AP]M)([.,]\\d+)? ?((UTC|GMT)? ?[+-]\\d\\d(:?\\d\\d)?|Z|UTC|GMT)( UTC)?$'" %}
CREATE MACRO from_spelling(text, day_first) AS TRY_CAST(
    CAST(CAST(from_local(
        regexp_replace(regexp_replace(regexp_replace(text, {{ zone }}, '\1\2'), '(\d)T(\d)', '\1 \2'), '(:\d\d),(\d)', '\1.\2'),
        day_first
    ) AS TIMESTAMP) AS VARCHAR)
    || regexp_replace(regexp_replace(regexp_extract(text, {{ zone }}, 3), '^(Z|UTC|GMT)$', '+00'), '^[A-Z ]+', '')
AS TIMESTAMPTZ);

-- A time without a zone is read in the connection's zone.
CREATE MACRO as_time(text, day_first) AS CASE
    WHEN text IS NULL THEN NULL
    WHEN regexp_full_match(text, '\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?')
        THEN epoch_us(TRY_CAST(text AS TIMESTAMPTZ))
    WHEN regexp_full_match(text, '\d{1,19}(\.\d+)?') THEN from_epoch(text)
    WHEN blank(text) THEN NULL
    WHEN regexp_full_match(stripped(text), '\d{1,19}([.,]\d+)?') THEN from_epoch(replace(stripped(text), ',', '.'))
    ELSE epoch_us(from_spelling(upper(regexp_replace(stripped(text), '[\x{a0}\x{202f}]', ' ', 'g')), day_first))
END;

-- A number of units, 01:30:00, or 1h 30m.
CREATE MACRO as_duration(text, unit, mark) AS CASE
    WHEN text IS NULL THEN NULL
    WHEN as_number(text, mark) IS NOT NULL THEN TRY_CAST(as_number(text, mark) * unit AS BIGINT)
    ELSE epoch_us(TRY_CAST(regexp_replace(text, '([a-z])(\d)', '\1 \2', 'g') AS INTERVAL))
END;
