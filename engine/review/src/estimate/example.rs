//! A made-up listing with the totals of a real table: 19.54 TiB in 810 daily partitions, the oldest 764 on object
//! storage. In the 18 from 2026-08-04 on, `placed_at` takes 10.94 GiB of 855.89 GiB.

use data::time::CivilDate;

const MIB: u64 = 1 << 20;

/// Runs of days, oldest first: their number, their parts, their disk and their size.
const SPANS: [(u64, u64, &str, u64); 4] = [
    (764, 3310, "remote", 18_255_708 * MIB),
    (22, 176, "default", 1_066_316 * MIB),
    (18, 144, "default", 876_431 * MIB),
    (6, 48, "default", 290_720 * MIB),
];

/// Each column's share of a part, in millionths.
const COLUMNS: [(&str, u64); 2] = [("placed_at", 12_782), ("source_id", 1_900)];

/// The output of the two [queries](super::queries).
pub fn listing() -> [String; 2] {
    let mut parts = String::from("name\tpart_type\tdisk_name\tbytes_on_disk\n");
    let mut columns = String::from("name\tcolumn\tcolumn_bytes_on_disk\n");
    let mut first_day = CivilDate { year: 2026, month: 8, day: 4 }.days() - (SPANS[0].0 + SPANS[1].0) as i32;
    for (days, part_count, disk, size) in SPANS {
        for part in 0..part_count {
            let CivilDate { year, month, day } = CivilDate::from_days(first_day + (part * days / part_count) as i32);
            let name = format!("{year}{month:02}{day:02}_{}_{}_4", part * 500, part * 500 + 499);
            let bytes = size / part_count;
            parts += &format!("{name}\tWide\t{disk}\t{bytes}\n");
            for (column, share) in COLUMNS {
                columns += &format!("{name}\t{column}\t{}\n", bytes * share / 1_000_000);
            }
        }
        first_day += days as i32;
    }
    [parts, columns]
}
