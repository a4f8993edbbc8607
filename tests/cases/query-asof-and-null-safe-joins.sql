-- ASOF takes the nearest row on one side among those with equal keys, and <=> joins NULL to NULL.
CREATE TABLE a (k Nullable(UInt8), t UInt32) ENGINE = MergeTree ORDER BY t;
CREATE TABLE b (k Nullable(UInt8), t UInt16, v String) ENGINE = MergeTree ORDER BY v;
INSERT INTO a VALUES (1, 1), (1, 5), (1, 6), (2, 3), (3, 4), (NULL, 7);
INSERT INTO b VALUES (1, 5, 'p'), (2, 9, 'q'), (1, 2, 'r'), (NULL, 1, 's'), (1, 8, 't');
SELECT * FROM a ASOF JOIN b ON a.k = b.k AND a.t >= b.t ORDER BY a.t;
SELECT * FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.t > b.t ORDER BY a.t;
SELECT * FROM a LEFT ASOF JOIN b ON b.t >= a.t AND b.k = a.k ORDER BY a.t;
SELECT * FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.t < b.t ORDER BY a.t ;
SELECT *, b.t FROM a ASOF LEFT JOIN b USING (k, t) ORDER BY a.t;
SELECT a.t, v FROM a ASOF JOIN b USING (k, t) WHERE v != 'p' ORDER BY a.t;
SELECT a.t, v FROM a ASOF JOIN b ON a.k = b.k AND a.t >= b.t WHERE b.t < 5 AND a.k = 1 ORDER BY a.t;
SELECT count() FROM a ASOF LEFT JOIN (SELECT * FROM b WHERE 0) AS e USING (k, t);
SELECT a.t, v FROM a JOIN b ON a.k <=> b.k ORDER BY ALL;
SELECT a.t, v FROM a FULL JOIN b ON a.k IS NOT DISTINCT FROM b.k AND a.t > 4 ORDER BY ALL;
SELECT t FROM a WHERE t > ALL (SELECT t FROM b WHERE t < 6) OR t < ANY (SELECT t FROM b WHERE t < 3) ORDER BY t;
SELECT count() FROM a WHERE t <= ALL (SELECT t FROM b WHERE 0);
