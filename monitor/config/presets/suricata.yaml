kind: decisions
recognise: [[event_type, flow_id, src_ip]]
requires:
  entity:
    by: entity
    why: Your host is the destination of an attack from outside, and the source of a call home. Say which your incidents name
    example: dest_ip
source:
  where: {event_type: alert}
  fields:
    id: flow_id
    time: timestamp
    detector: alert.signature_id
    alert: {value: true}
