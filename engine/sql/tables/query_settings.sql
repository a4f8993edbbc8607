-- Makes query_settings.tsv: name, type, default, and either the setting that it is an alias of or '-' if obsolete.
SELECT name, type, if(type = 'MaxThreads', '\'auto(1)\'', replaceAll(default, '\n', '\\n')), if(is_obsolete, '-', alias_for)
FROM system.settings
WHERE name NOT IN ('chdb_client_name', 'pandas_analyze_sample')
ORDER BY lower(name)
FORMAT TSVRaw;
