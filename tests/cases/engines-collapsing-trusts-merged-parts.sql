-- A cancel row and a state that sit together in the oldest part, above level 0, are taken for different keys, so the cancel stays.
CREATE TABLE carts (id UInt8, items UInt8, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY id;
INSERT INTO carts VALUES (1, 1, -1), (1, 2, 1);
INSERT INTO carts VALUES (1, 2, -1), (1, 3, 1);
SELECT 'FINAL', * FROM carts FINAL;
OPTIMIZE TABLE carts FINAL;
SELECT 'merged', * FROM carts;
INSERT INTO carts VALUES (1, 4, 1);
OPTIMIZE TABLE carts FINAL;
SELECT 'merged again', * FROM carts;
SELECT 'in a later part they collapse as usual';
CREATE TABLE later AS carts;
INSERT INTO later VALUES (1, 1, -1);
INSERT INTO later VALUES (1, 2, -1), (1, 3, 1);
OPTIMIZE TABLE later FINAL;
SELECT * FROM later;
