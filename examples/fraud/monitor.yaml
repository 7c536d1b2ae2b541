# A fraud model's scores against Stripe's disputes and warnings. The data is invented.
join:
  by: id
  # A cardholder may dispute a payment months later.
  horizon: 120d
  unconfirmed: negative
population: decisions
thresholds: {fraud-v3: 0.6}
segments: [country]
decisions:
  - file: scores.jsonl
    fields:
      id: payment.charge
      time: scored_at
      detector: model
      score: risk
      amount: payment.amount
      country: payment.country
confirmations:
  - file: stripe.jsonl
    preset: stripe
