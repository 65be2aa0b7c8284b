databases:
  shop:
    url: "${DATABASE_URL}"

sinks:
  events:
    kafka:
      brokers: "${KAFKA_BROKERS}"
      topic: outbox.event.order    # `check` tests this one; each row names its own

sources:
  outbox:
    database: shop
    every: 200ms
    table:
      name: outboxevent
      watermark: seq
      start: beginning
    message:
      column: payload
      topic: "outbox.event.{aggregatetype}"
      key: aggregateid
      headers: {id: id, type: type}
    to: events
