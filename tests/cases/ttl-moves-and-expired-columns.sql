-- A part whose rows are all due to move is written straight to the cold disk. A fully expired column loses its files.
CREATE TABLE logs (day Date, body String TTL day + INTERVAL 1 YEAR) ENGINE = MergeTree PARTITION BY toYear(day) ORDER BY tuple()
TTL day + INTERVAL 1 MONTH TO VOLUME 'cold' SETTINGS storage_policy = 'tiered', min_bytes_for_wide_part = 0;
INSERT INTO logs VALUES ('2001-01-01', 'old'), ('2100-01-01', 'new');
SELECT name, disk_name FROM system.parts WHERE table = 'logs' AND active ORDER BY name;
OPTIMIZE TABLE logs FINAL;
SELECT part, file FROM sim.files WHERE table = 'logs' AND active AND file LIKE '%.bin' ORDER BY part, file;
SELECT * FROM logs ORDER BY day;
