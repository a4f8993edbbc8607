-- One ALTER changes the definition first, whatever the order of its commands. TRUNCATE forgets the mutations.
CREATE TABLE t (x UInt64, y String, z UInt8) ENGINE = MergeTree ORDER BY x;
INSERT INTO t VALUES (1, 'a', 1);
ALTER TABLE t UPDATE y = 'b' WHERE x = 1, DROP COLUMN z;
SELECT mutation_id, command FROM system.mutations WHERE table = 't' ORDER BY mutation_id;
TRUNCATE TABLE t;
SELECT count() FROM system.mutations WHERE table = 't';
