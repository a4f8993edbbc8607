//! The fast kernels agree with the obvious algorithm, on seeded random columns.

use std::cmp::Ordering;
use std::ops::Range;

use fastrand::Rng;
use partscope_data::group::Grouper;
use partscope_data::sort::{Direction, Prefixes, Ranking, compare_cells, compare_rows, key_changes, permutation};
use partscope_data::text::{Style, display, read_literal};
use partscope_data::time::{CALENDAR_DAYS, CivilDate, Zone};
use partscope_data::{Column, ColumnBuilder, DataType, Run, Value};

fn random_type(rng: &mut Rng) -> DataType {
    use DataType::*;
    match rng.u8(..10) {
        0 => DataType::array(random_type(rng)),
        1 => DataType::tuple(vec![random_type(rng), random_type(rng)]),
        2 | 3 => random_type(rng).nullable(),
        _ => rng.choice([UInt8, Int16, UInt32, Int32, UInt64, Int64, Int128, Uuid, Float64, String, String]).unwrap(),
    }
}

/// `bits` sets how far apart values lie, and so how often they tie.
fn random_value(rng: &mut Rng, ty: &DataType, bits: u32) -> Value {
    match ty {
        DataType::Nullable(_) if rng.u8(..4) == 0 => Value::Null,
        DataType::Nullable(inner) => random_value(rng, inner, bits),
        DataType::Array(item) => (0..rng.u8(..3)).map(|_| random_value(rng, item, bits)).collect(),
        DataType::Tuple(tuple) => Value::Tuple(tuple.elements.iter().map(|ty| random_value(rng, ty, bits)).collect()),
        DataType::Float64 => Value::Float(rng.choice([f64::NAN, f64::INFINITY, -1.5, 0.0, 2.25]).unwrap()),
        DataType::String => {
            Value::String((0..rng.u32(..20)).map(|at| b"a\0'"[rng.usize(..if at < bits { 1 } else { 3 })]).collect())
        }
        _ => Value::Int((rng.i128(..) >> (127 - bits)) + rng.i128(0..3)),
    }
}

fn for_random_keys(check: impl Fn(&mut Rng, &[DataType], &[Column], usize)) {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let rows = if seed % 20 == 0 { 9000 } else { rng.choice([0, 1, 2, 40, 300, 1500]).unwrap() };
        let types: Vec<_> = (0..rng.u8(1..4)).map(|_| random_type(rng)).collect();
        let column = |ty| {
            let bits = rng.choice([1, 9, 20, 40, 127]).unwrap();
            let values: Vec<_> = (0..rows + 3).map(|_| random_value(rng, ty, bits)).collect();
            let column = Column::from_values(ty, &values);
            if rng.bool() { column.with_dictionaries() } else { column }.slice(2..rows + 2)
        };
        let columns: Vec<_> = types.iter().map(column).collect();
        check(rng, &types, &columns, rows);
    }
}

/// Perhaps with a dictionary of its own.
fn piece(rng: &mut Rng, column: &Column, rows: Range<usize>) -> Column {
    let piece = column.take(&Vec::from_iter(rows.start as u32..rows.end as u32));
    if rng.bool() { piece.with_dictionaries() } else { column.slice(rows) }
}

/// As text, so that NaN equals itself.
fn row_text(columns: &[Column], row: usize) -> String {
    columns.iter().map(|column| format!("{:?}", column.value(row))).collect()
}

#[test]
fn permutation_is_a_stable_sort() {
    for_random_keys(|rng, _, columns, rows| {
        let direct = |column: &Column| (column.clone(), Direction { descending: rng.bool(), nulls_first: rng.bool() });
        let keys: Vec<_> = columns.iter().map(direct).collect();
        let mut expected: Vec<u32> = (0..rows as u32).collect();
        expected.sort_by(|&left, &right| {
            let mut orders = keys.iter().map(|(key, way)| compare_cells(key, left as usize, key, right as usize, *way));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        for limit in [rows, rows / 9, rows.min(1)] {
            let order = permutation(&keys, rows, Some(limit)).unwrap_or_else(|| (0..rows as u32).collect());
            assert_eq!(order[..limit], expected[..limit]);
        }
        let sorted: Vec<_> = keys.iter().map(|(key, way)| (key.take(&expected), *way)).collect();
        assert_eq!(permutation(&sorted, rows, None), None);

        let sorted: Vec<_> = sorted.into_iter().map(|(key, _)| key).collect();
        let changes = (0..rows).map(|row| u8::from(row == 0 || row_text(&sorted, row) != row_text(&sorted, row - 1)));
        assert_eq!(key_changes(&sorted, rows), changes.collect::<Vec<_>>());
    });
}

#[test]
fn prefixes_order_rows_as_their_keys_do() {
    for_random_keys(|rng, _, columns, rows| {
        let middle = rng.usize(..=rows);
        let halves = [0..middle, middle..rows]
            .map(|half| Vec::from_iter(columns.iter().map(|key| piece(rng, key, half.clone()))));
        let prefixes = Prefixes::new(&[&halves[0], &halves[1]]);
        let words = |half: usize, row: usize| Vec::from_iter(prefixes.words.iter().map(|word| word[half][row]));
        let [left_rest, right_rest] = [0, 1].map(|half| &halves[half][prefixes.whole_columns..]);
        for (left, right) in (0..middle).zip(0..rows - middle) {
            let packed = words(0, left).cmp(&words(1, right)).then(compare_rows(left_rest, left, right_rest, right));
            assert_eq!(packed, compare_rows(&halves[0], left, &halves[1], right));
        }
    });
}

#[test]
fn groups_are_numbered_as_first_seen() {
    for_random_keys(|rng, types, columns, rows| {
        let mut seen = std::collections::BTreeMap::new();
        let number = |row| {
            let next = seen.len() as u32;
            *seen.entry(row_text(columns, row)).or_insert(next)
        };
        let expected: Vec<_> = (0..rows).map(number).collect();
        let mut grouper = Grouper::new(types);
        let mut cuts = [0, rows.min(2), rng.usize(..=rows), rows];
        cuts.sort_unstable();
        for cut in cuts.windows(2).map(|ends| ends[0]..ends[1]) {
            let known = |&group: &u32| if (group as usize) < grouper.groups() { group } else { Grouper::ABSENT };
            assert_eq!(grouper.find(columns, rows), expected.iter().map(known).collect::<Vec<_>>());
            let block: Vec<_> = columns.iter().map(|column| piece(rng, column, cut.clone())).collect();
            assert_eq!(grouper.assign(&block, cut.len()), expected[cut]);
        }
        let keys = grouper.keys();
        assert!(seen.iter().all(|(text, &group)| *text == row_text(&keys, group as usize)));
    });
}

#[test]
fn a_large_table_finds_its_keys_and_no_others() {
    let keys = |count: u64| [Column::from_iter((0..count).map(|key| key << 40))];
    let mut grouper = Grouper::new(&[DataType::UInt64]);
    for count in [100_000, 120_000] {
        grouper.assign(&keys(count), count as usize);
        let expected = (0..200_000).map(|key| if key < count as u32 { key } else { Grouper::ABSENT });
        assert!(grouper.find(&keys(200_000), 200_000).into_iter().eq(expected));
    }
}

#[test]
fn gather_takes_the_rows_of_its_runs() {
    for_random_keys(|rng, _, columns, rows| {
        let (sources, longest) = ([(); 2].map(|()| piece(rng, &columns[0], 0..rows)), rng.choice([5, 5000]).unwrap());
        let mut run = || {
            let start = rng.u32(..=rows as u32);
            Run { source: rng.u32(..2), start, rows: rng.u32(..=(rows as u32 - start).min(longest)) }
        };
        let runs = [run(), run(), run()];
        let gathered = [Column::gather(&sources, &runs)];
        let expected: Vec<_> = runs.iter().flat_map(Run::range).map(|row| row_text(&columns[..1], row)).collect();
        assert_eq!((0..gathered[0].len()).map(|row| row_text(&gathered, row)).collect::<Vec<_>>(), expected);
    });
}

#[test]
fn a_literal_reads_back_as_the_value_written() {
    for_random_keys(|_, types, columns, rows| {
        for row in 0..rows.min(50) {
            let text = display(&columns[0], &types[0], row, Style::Quoted);
            let (mut builder, mut position) = (ColumnBuilder::new(&types[0]), 0);
            assert_eq!(read_literal(text.as_bytes(), &mut position, &mut builder), Ok(true), "{text}");
            assert_eq!((position, row_text(&[builder.finish()], 0)), (text.len(), row_text(&columns[..1], row)));
        }
    });
}

#[test]
fn a_ranking_finds_what_sorting_would() {
    for_random_keys(|rng, _, columns, rows| {
        let order = permutation(&[(columns[0].clone(), Direction::default())], rows, None);
        for rank in (0..rows.min(3)).map(|_| rng.usize(..rows)) {
            let found = Ranking::new(&columns[0]).rows_at(0..rows, &[rank])[0] as usize;
            let sorted = order.as_ref().map_or(rank, |order| order[rank] as usize);
            assert_eq!(row_text(&columns[..1], found), row_text(&columns[..1], sorted));
        }
    });
}

#[test]
fn zones_agree_with_jiff_around_every_change_of_the_clocks() {
    for name in ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Africa/Casablanca"] {
        let (zone, rules) = (Zone::named(name).unwrap(), jiff::tz::TimeZone::get(name).unwrap());
        for change in rules.following("1901-01-01T00:00:00Z".parse().unwrap()).take(300) {
            let unix = [-20_000_000, -1, 0, 1, 20_000_000].map(|distance| change.timestamp().as_second() + distance);
            let offset = |unix| rules.to_offset(jiff::Timestamp::from_second(unix).unwrap()).seconds();
            let local = unix.map(|unix| unix + i64::from(offset(unix)));
            assert_eq!(unix.map(|unix| zone.local(unix)), local);
            assert_eq!(*zone.all_local(&unix.to_vec().into()), local);
            assert_eq!(*zone.all_unix(&local.to_vec().into()), local.map(|local| zone.unix(local)));
        }
    }
}

#[test]
fn the_calendar_agrees_with_jiff() {
    let dates = jiff::civil::date(1900, 1, 1).series(jiff::Span::new().days(1));
    for (days, date) in CALENDAR_DAYS.zip(dates) {
        let civil = CivilDate { year: date.year().into(), month: date.month() as u8, day: date.day() as u8 };
        assert_eq!((CivilDate::from_days(days as i32), civil.days()), (civil, days as i32));
    }
}
