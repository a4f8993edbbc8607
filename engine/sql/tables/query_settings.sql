-- Makes query_settings.tsv: name, type, default, and either the setting that it is an alias of or '-' if obsolete.
SELECT
    name,
    type,
    -- clickhouse-local waits for mutations; a server does not.
    multiIf(name = 'mutations_sync', '0', type = 'MaxThreads', '\'auto(1)\'', replaceAll(replaceAll(default, '\n', '\\n'), '\t', '\\t')),
    if(is_obsolete, '-', alias_for)
FROM system.settings
WHERE name NOT IN ('chdb_client_name', 'pandas_analyze_sample')
ORDER BY lower(name)
FORMAT TSVRaw;
