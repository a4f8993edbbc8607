-- What the sandbox opens with. The tables have a database of their own, so that they are in nobody's way.
CREATE DATABASE demo;

CREATE TABLE demo.payments (id UInt32, amount UInt32) ENGINE = ReplicatedMergeTree ORDER BY id
SETTINGS index_granularity = 4;
INSERT INTO demo.payments VALUES (1, 40), (2, 15), (3, 90);
SIM FETCH demo.payments PART 'all_0_0_0' ON REPLICA 2;
SIM FETCH demo.payments PART 'all_0_0_0' ON REPLICA 3;

CREATE TABLE demo.orders (id UInt32, day Date, status String, version UInt8)
ENGINE = ReplacingMergeTree(version) PARTITION BY toYYYYMM(day) ORDER BY id
SETTINGS index_granularity = 3, min_bytes_for_wide_part = 0;
INSERT INTO demo.orders VALUES
    (1, '2026-07-28', 'shipped', 1), (2, '2026-07-30', 'paid', 1), (3, '2026-07-31', 'paid', 1),
    (4, '2026-08-01', 'paid', 1), (5, '2026-08-01', 'new', 1), (6, '2026-08-02', 'new', 1),
    (7, '2026-08-03', 'paid', 1), (8, '2026-08-03', 'new', 1), (9, '2026-08-04', 'new', 1);
INSERT INTO demo.orders VALUES
    (4, '2026-08-01', 'shipped', 2), (6, '2026-08-02', 'paid', 2), (8, '2026-08-03', 'paid', 2),
    (10, '2026-08-05', 'new', 1);
INSERT INTO demo.orders VALUES (2, '2026-07-30', 'shipped', 2);
