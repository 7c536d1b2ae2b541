kind: confirmations
recognise: [[event.event_type, event.occurred_at]]
signed: true
requires:
  incident:
    why: >-
      PagerDuty opens an incident for every page, so counting them all would make precision 100%.
      Say which were real. As a verdict, rather than a `where`, the rule also withdraws one that is downgraded
    example: {when: {event.data.priority.summary: [P1, P2]}}
source:
  # Notes, responders and services have other shapes.
  where: {event.data.type: incident}
  signature: {header: X-PagerDuty-Signature, key: v1}
  # A few 4xx answers in a row switch the subscription off.
  always_accept: true
  fields:
    id: event.data.id
    time: event.occurred_at
    start: event.data.created_at
    end: {when: {event.event_type: incident.resolved}, then: event.occurred_at}
    open: {when: {event.data.status: {not: resolved}}}
    # The incident that it was merged into stands for it.
    withdrawn: {when: {event.data.resolve_reason: {contains: merge}}}
    entity: event.data.service.summary
