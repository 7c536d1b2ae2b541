recognise: [[op, source.connector], [payload.op, payload.source.connector]]
requires:
  time:
    why: A snapshot stamps old rows with today's time, so the time must come from a column. For confirmations, take the one that changes with the verdict
    example: updated_at
source:
  explode: [payload.after, after]
  # A delete may be mere housekeeping, so it withdraws nothing.
  where:
    $root.op: {not: [d, t, m]}
    $root.payload.op: {not: [d, t, m]}
