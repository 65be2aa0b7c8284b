-- For PostgreSQL. The table that Debezium's outbox event router expects.
CREATE TABLE outboxevent (
  id            UUID PRIMARY KEY,
  aggregatetype VARCHAR(255) NOT NULL,
  aggregateid   VARCHAR(255) NOT NULL,
  type          VARCHAR(255) NOT NULL,
  payload       JSONB
);

-- The one addition. A UUID has no order, and the application's INSERTs need not know of this.
ALTER TABLE outboxevent ADD seq BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE;

INSERT INTO outboxevent (id, aggregatetype, aggregateid, type, payload) VALUES
  ('f3b1c1de-5a52-4c0e-9d1b-7e0c6a2f8a01', 'order', '7', 'OrderPlaced', '{"id": 7, "total": 19.90}'),
  ('0a9e4d77-2c1f-4b6a-8f30-51d2b9c4e702', 'customer', '3', 'CustomerMoved', '{"id": 3, "city": "Köln"}'),
  ('6c2d80b5-9e43-47d1-a6c8-03f7e1b5d903', 'order', '7', 'OrderPaid', '{"id": 7}');
