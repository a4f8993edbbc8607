-- Makes merge_tree_settings.tsv: name, type, default, and '-' if obsolete.
SELECT
    name,
    type,
    -- clickhouse-local removes outdated parts at once; a server does not.
    multiIf(name = 'old_parts_lifetime', '480', type = 'MaxThreads', '\'auto(1)\'', default),
    if(is_obsolete, '-', '')
FROM system.merge_tree_settings
ORDER BY lower(name)
FORMAT TSVRaw;
