# The same as monitor.yaml, from Kafka and Stripe's webhooks.
join:
  by: id
  # A cardholder may dispute a payment months later.
  horizon: 120d
  unconfirmed: negative
population: decisions
thresholds: {fraud-v3: 0.6}
segments: [country]
decisions:
  - kafka: scored-payments
    fields: &scores
      id: payment.charge
      time: scored_at
      detector: model
      score: risk
      amount: payment.amount
      country: payment.country
confirmations:
  - http: /stripe
    secret: {env: STRIPE_WEBHOOK_SECRET}
    preset: stripe
kafka:
  brokers: [kafka.example.org:9093]
  tls: true
  sasl: {mechanism: SCRAM-SHA-512, username: detector-monitor, password: {env: KAFKA_PASSWORD}}
# For `monitor backfill`: Kafka keeps a week, and the horizon is four months.
history:
  decisions:
    - file: scores.jsonl
      fields: *scores
  confirmations:
    - file: stripe.jsonl
      preset: stripe
