kind: decisions
recognise: [[rule, priority, output]]
source:
  # Falco's reports on itself, such as dropped events.
  where: {source: {not: internal}}
  fields:
    # Falcosidekick adds this. Falco itself gives no id.
    id: uuid
    detector: rule
    entity: hostname
    alert: {value: true}
