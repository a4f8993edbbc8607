-- Makes a script that gives each kind of setting a bad value. ClickHouse's refusals list the good values, which
-- setting_choices.tsv holds: type, the error for any other value, and the values.
SELECT 'SET ' || any(name) || ' = \'?\';' FROM system.settings WHERE NOT is_obsolete GROUP BY type FORMAT TSVRaw;
SELECT 'CREATE TABLE t (a Int8) ENGINE = MergeTree ORDER BY a SETTINGS ' || any(name) || ' = \'?\';'
FROM system.merge_tree_settings GROUP BY type FORMAT TSVRaw;
