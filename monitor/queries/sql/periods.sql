SELECT min(time), max(time) FROM decisions WHERE time <> {{ TIMELESS }}
UNION ALL
SELECT min(coalesce(start, time)), max(greatest(time, "end")) FROM confirmations WHERE time <> {{ TIMELESS }}
