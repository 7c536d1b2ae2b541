kind: confirmations
recognise: [[data.object.object, type, livemode]]
signed: true
source:
  where:
    data.object.object: [dispute, radar.early_fraud_warning]
    # A dispute for another reason says nothing about fraud. A warning has no reason.
    data.object.reason: [fraudulent, ""]
  signature: {header: Stripe-Signature, key: v1, timestamp_key: t, separator: "."}
  always_accept: true
  fields:
    id: [data.object.charge.id, data.object.charge]
    # The object's time, so that each update of a dispute is a copy rather than a late version.
    time: [data.object.created, created]
    incident: {value: true}
