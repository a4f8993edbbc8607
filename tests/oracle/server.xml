<!-- What differs from a default server, all so that answers repeat. -->
<clickhouse>
    <timezone>UTC</timezone>
    <merge_tree>
        <!-- No background merge starts. Mutations, and OPTIMIZE with FINAL or PARTITION, still run. -->
        <max_bytes_to_merge_at_max_space_in_pool>0</max_bytes_to_merge_at_max_space_in_pool>
        <!-- A server's default, which clickhouse-local shortens. -->
        <old_parts_lifetime>480</old_parts_lifetime>
        <ratio_of_defaults_for_sparse_serialization>1</ratio_of_defaults_for_sparse_serialization>
    </merge_tree>

    <!-- Enough to create a Replicated table and see what it refuses. It stays read-only. -->
    <zookeeper><implementation>testkeeper</implementation></zookeeper>
    <macros><shard>1</shard><replica>r1</replica></macros>

    <storage_configuration>
        <disks>
            <remote><path from_env="ORACLE_REMOTE_DISK"/></remote>
        </disks>
        <policies>
            <tiered>
                <volumes>
                    <hot><disk>default</disk></hot>
                    <cold><disk>remote</disk></cold>
                </volumes>
            </tiered>
        </policies>
    </storage_configuration>
</clickhouse>
