-- Makes names.tsv: kind, name, whether any case will do, and the name that it is an alias of.
SELECT kind, name, any_case, alias_to
FROM
(
    SELECT if(is_aggregate, 'A', 'F') AS kind, name, toUInt8(case_insensitive) AS any_case, alias_to FROM system.functions
    -- The analyzer resolves these itself.
    UNION ALL SELECT 'F', arrayJoin(['exists', 'grouping', 'untuple']) AS name, name = 'grouping', ''
    UNION ALL SELECT 'C', name, 0, '' FROM system.aggregate_function_combinators WHERE NOT is_internal
    UNION ALL SELECT 'R', name, name IN ('values', 'format'), '' FROM system.table_functions
    UNION ALL SELECT 'T', name, toUInt8(case_insensitive), alias_to FROM system.data_type_families
    UNION ALL SELECT 'E', name, 0, '' FROM system.table_engines
    UNION ALL SELECT 'S', name, 0, '' FROM system.tables WHERE database = 'system'
    -- A server has these, but clickhouse-local does not.
    UNION ALL SELECT 'S', arrayJoin([
        'asynchronous_insert_log', 'asynchronous_metric_log', 'asynchronous_metrics', 'backup_log', 'blob_storage_log',
        'crash_log', 'error_log', 'metric_log', 'opentelemetry_span_log', 'part_log', 'processors_profile_log',
        'query_log', 'query_metric_log', 'query_thread_log', 'query_views_log', 'session_log', 'text_log', 'trace_log',
        'transactions', 'zookeeper', 'zookeeper_connection', 'zookeeper_log']), 0, ''
)
GROUP BY ALL
ORDER BY kind, lower(name), name
FORMAT TSVRaw;
