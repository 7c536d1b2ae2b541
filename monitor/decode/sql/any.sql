-- Text to values, in any spelling that is not ambiguous. These cost more to plan and to run than plain.sql.

CREATE MACRO stripped(text) AS nullif(trim(text, e' \t\r\n' || chr(160) || chr(8239) || chr(65279)), '');

-- Without surrounding space, null if empty, with 17.0 as 17, and with accents composed.
CREATE MACRO any_name(text) AS
    coalesce(plain_name(text), regexp_replace(replace(nfc_normalize(stripped(text)), chr(31), ' '), '^(-?\d+)\.0+$', '\1'));

-- Text that was cut in the middle of an emoji leaves half of a pair, which is not valid JSON.
CREATE MACRO without_surrogates(text) AS regexp_replace(text, '\\u[dD][89a-fA-F][0-9a-fA-F]{2}', '\\ufffd', 'g');

CREATE MACRO comparable(text) AS lower(replace(coalesce(any_name(text), ''), chr(160), ' '));
CREATE MACRO escaped(text) AS replace(replace(text, '\', '\\'), '|', '\|');

-- How exports write that there is no value. Not applied to ids or entities: NA is also a region.
CREATE MACRO blank(text) AS comparable(text) IN ('', 'null', 'none', 'nan', 'nat', 'na', 'n/a', '#n/a', '\n', '-');

CREATE MACRO is_ongoing(text) AS comparable(text) IN ('ongoing', 'open', 'still open', 'active', 'unresolved', 'tbd');

CREATE MACRO is_list(text) AS CASE WHEN prefix(text, '[') THEN json_valid(text) ELSE false END;
CREATE MACRO as_list(text) AS from_json(CASE WHEN is_list(text) THEN text END, '["VARCHAR"]');
CREATE MACRO any_names(text) AS CASE
    WHEN is_list(text) THEN nullif(list_sort(list_distinct(list_transform(as_list(text), lambda name: any_name(name)))), [])
    WHEN any_name(text) IS NOT NULL THEN [any_name(text)]
END;
CREATE MACRO is_structure(text) AS CASE WHEN prefix(text, '[') OR prefix(text, '{') THEN json_valid(text) ELSE false END;

-- A long number that a spreadsheet or a float has cut short, such as 1.23457E+15.
CREATE MACRO is_rounded(text) AS regexp_full_match(stripped(text), '\d([.,]\d+[eE]\+?|[eE]\+)\d\d')
    OR regexp_full_match(stripped(text), '\d+\.0') AND TRY_CAST(text AS DOUBLE) >= 2 ** 53;

CREATE MACRO any_boolean(text) AS CASE
    WHEN comparable(text) IN ('true', 't', 'yes', 'y', '1', '1,0', 'on', 'wahr', 'vrai', 'verdadero', 'ja', 'oui') THEN true
    WHEN comparable(text) IN ('false', 'f', 'no', 'n', '0', '0,0', 'off', 'falsch', 'faux', 'falso', 'nein', 'non') THEN false
END;

CREATE MACRO any_verdict(text) AS
    plain_verdict(CASE WHEN NOT blank(text) THEN coalesce(CAST(any_boolean(text) AS VARCHAR), comparable(text)) END);

-- 1,234 is a thousand or about one, unless the source says which mark is its decimal one. With '?', so is 1.234.
CREATE MACRO is_ambiguous_number(text, mark) AS coalesce(mark, '?') = '?'
    AND regexp_full_match(stripped(text), '[-+]?[1-9]\d{0,2}[.,]\d{3}') AND (mark IS NOT NULL OR contains(text, ','));

CREATE MACRO ungrouped(text, mark) AS TRY_CAST(CASE
    WHEN is_ambiguous_number(text, mark) THEN NULL
    WHEN mark IS DISTINCT FROM ',' AND regexp_full_match(text, '[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?')
        THEN replace(text, ',', '')
    WHEN mark IS DISTINCT FROM '.' AND regexp_full_match(text, '[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?')
        THEN replace(replace(text, '.', ''), ',', '.')
    WHEN regexp_full_match(text, '[-+]?\d*\.\d+') THEN text
END AS DOUBLE);

CREATE MACRO any_number(text, mark) AS coalesce(
    plain_number(text, mark),
    finite(ungrouped(replace(regexp_replace(text, '[\s\x{a0}\x{202f}''$€£¥%]', '', 'g'), '−', '-'), mark))
        / CASE WHEN contains(text, '%') THEN 100 ELSE 1 END
);

-- Day and month as numbers with slashes or dashes, whose order differs by country.
CREATE MACRO is_numeric_date(text) AS regexp_matches(stripped(text), '^\d\d?[/-]\d\d?[/-]\d\d(\d\d)?\b');

{% set clocks = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%n", " %I:%M %p", " %I:%M:%S %p"] %}
{% macro formats(dates) %}[
    {%- for date in dates %}{% for clock in clocks %}'{{ date }}{{ clock }}', {% endfor %}{% endfor -%}
]{% endmacro %}

CREATE MACRO from_local(text, day_first) AS CASE
    WHEN NOT is_numeric_date(text) THEN try_strptime(
        regexp_replace(regexp_replace(text, '^[A-Z]{3,9}, ', ''), ',| AT ', ' ', 'g'),
        {{ formats(["%d.%m.%y", "%d.%m.%Y", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d/%b/%y", "%d/%b/%Y", "%d-%b-%y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y"]) }}
        || ['%Y%m%d %H%M%S', '%Y%m%d %H%M%S.%n']
    )
    WHEN day_first THEN try_strptime(translate(text, '-,', '/'), {{ formats(["%d/%m/%y", "%d/%m/%Y"]) }})
    WHEN NOT day_first THEN try_strptime(translate(text, '-,', '/'), {{ formats(["%m/%d/%y", "%m/%d/%Y"]) }})
END;

-- Abbreviations such as IST and CST name several zones each, so only offsets and UTC are read.
{% set zone = "'(:\\d\\d|\\d{6}|[AP]M)([.,]\\d+)? ?((UTC|GMT)? ?[+-]\\d\\d(:?\\d\\d)?|Z|UTC|GMT)( [A-Z]{3,5}|\\[.*\\])?$'" %}
CREATE MACRO from_spelling(text, day_first) AS TRY_CAST(
    CAST(CAST(from_local(
        regexp_replace(regexp_replace(regexp_replace(text, {{ zone }}, '\1\2'), '(\d)T(\d)', '\1 \2'), '(:\d\d),(\d)', '\1.\2'),
        day_first
    ) AS TIMESTAMP) AS VARCHAR)
    || regexp_replace(regexp_replace(regexp_extract(text, {{ zone }}, 3), '^(Z|UTC|GMT)$', '+00'), '^[A-Z ]+', '')
AS TIMESTAMPTZ);

CREATE MACRO any_time(text, day_first) AS CASE WHEN NOT blank(text) THEN coalesce(
    plain_time(replace(stripped(text), ',', '.'), NULL),
    epoch_us(from_spelling(
        regexp_replace(upper(regexp_replace(stripped(text), '[\x{a0}\x{202f}]', ' ', 'g')), '(\d)([AP]M)', '\1 \2'),
        day_first
    ))
) END;

-- A spreadsheet's date: days since 30 December 1899, which is precise to about a millisecond.
CREATE MACRO from_serial(days) AS CASE WHEN days BETWEEN 0 AND 200000
    THEN epoch_us(CAST(TIMESTAMP '1899-12-30' + to_milliseconds(round(days * 86400000)) AS TIMESTAMPTZ))
END;

-- A number of units, 01:30:00, 1h 30m or PT1H30M.
CREATE MACRO any_duration(text, unit, mark) AS coalesce(
    TRY_CAST(any_number(text, mark) * unit AS BIGINT),
    epoch_us(TRY_CAST(regexp_replace(regexp_replace(lower(text), '^p(\d+d)?t|^p(\d+[dw])$', '\1\2'), '([a-z])(\d)', '\1 \2', 'g') AS INTERVAL))
);
