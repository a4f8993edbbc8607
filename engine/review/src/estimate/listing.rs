//! A production table's parts, from the pasted output of `system.parts` and `system.parts_columns`.

use std::collections::{BTreeMap, BTreeSet};

use data::{Column, DataType, Field};
use report::Input;
use storage::Format;
use storage::mutation::Plan;
use storage::table::ROW_EXISTS;
use words::code;

use crate::Result;
use crate::import::{self, Fault};

pub struct Listing {
    /// By partition id.
    pub(super) partitions: BTreeMap<String, Vec<ListedPart>>,
    pub(super) notes: Vec<String>,
}

pub(super) struct ListedPart {
    pub format: Format,
    pub disk: String,
    pub bytes: u64,
    /// Of all its columns together, if listed.
    pub column_bytes: Option<u64>,
    pub columns: BTreeMap<String, u64>,
}

impl ListedPart {
    /// A Compact part does not know its columns' sizes, and lists them as 0.
    pub fn most_bytes_of(&self, columns: &[String]) -> u64 {
        let size =
            |name: &String| self.columns.get(name).filter(|_| self.format == Format::Wide).unwrap_or(&self.bytes);
        let sizes = columns.iter().filter(|name| *name != ROW_EXISTS).map(size);
        sizes.fold(0, |sum: u64, size| sum.saturating_add(*size)).min(self.bytes)
    }

    pub fn most_bytes_rewritten(&self, plan: &Plan) -> u64 {
        let rebuilds = !plan.skip_indexes.is_empty() || !plan.projections.is_empty();
        let others = self.column_bytes.filter(|_| rebuilds).map_or(0, |columns| self.bytes.saturating_sub(columns));
        if plan.whole_part {
            self.bytes
        } else {
            self.most_bytes_of(&plan.columns).saturating_add(others).min(self.bytes)
        }
    }
}

impl Listing {
    /// `parts_columns` may be blank.
    pub fn read(parts: &str, parts_columns: &str) -> Result<Self> {
        let mut listed = read_parts(parts).map_err(|fault| fault.in_text(Input::Parts, parts))?;
        let mut notes = Vec::new();
        if !parts_columns.trim().is_empty() {
            let strays = add_columns(&mut listed, parts_columns)
                .map_err(|fault| fault.in_text(Input::PartsColumns, parts_columns))?;
            if strays > 0 {
                notes.push(format!("`system.parts_columns` has {strays} parts that `system.parts` lacks. Run both on one replica, one right after the other."));
            }
        }
        let mut partitions = BTreeMap::<_, Vec<_>>::new();
        for (name, part) in listed {
            partitions.entry(name.split('_').next().unwrap_or_default().to_string()).or_default().push(part);
        }
        Ok(Self { partitions, notes })
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &ListedPart> {
        self.partitions.values().flatten()
    }
}

type Faulty<T> = std::result::Result<T, Fault>;

fn read_parts(text: &str) -> Faulty<BTreeMap<String, ListedPart>> {
    let mut parts = BTreeMap::new();
    for ListedRow { at, texts, bytes, column_bytes } in
        active_rows(text, &["name", "part_type", "disk_name"], "bytes_on_disk")?
    {
        let [name, format, disk] = texts;
        let fault = |reason: &str, value: &str| Err(Fault::new(at, format!("{} {reason}", code(value))));
        let format = match &*format {
            "Wide" => Format::Wide,
            "Compact" => Format::Compact,
            _ => return fault("in column `part_type` is neither Wide nor Compact.", &format),
        };
        if !matches!(name.split('_').count(), 4 | 5) {
            return fault("in column `name` is not the name of a part, such as `202608_1_5_1`.", &name);
        }
        if disk.is_empty() || !disk.chars().all(|character| character.is_alphanumeric() || "_-.".contains(character)) {
            return fault("in column `disk_name` is not the name of a disk.", &disk);
        }
        if parts
            .insert(name.clone(), ListedPart { format, disk, bytes, column_bytes, columns: BTreeMap::new() })
            .is_some()
        {
            return fault("is listed twice. List one table, on one replica.", &name);
        }
    }
    Ok(parts)
}

/// Counts the parts that are not listed.
fn add_columns(parts: &mut BTreeMap<String, ListedPart>, text: &str) -> Faulty<usize> {
    let mut strays = BTreeSet::new();
    for ListedRow { texts: [name, column, _], bytes, .. } in
        active_rows(text, &["name", "column"], "column_bytes_on_disk")?
    {
        match parts.get_mut(&name) {
            Some(part) => drop(part.columns.insert(column, bytes)),
            None => drop(strays.insert(name)),
        }
    }
    Ok(strays.len())
}

struct ListedRow {
    /// Its place in the text.
    at: usize,
    /// Those asked for, then blanks.
    texts: [String; 3],
    bytes: u64,
    column_bytes: Option<u64>,
}

/// The text must have the columns `names` and `size`. It may have others too, as after `SELECT *`.
fn active_rows(text: &str, names: &[&str], size: &str) -> Faulty<Vec<ListedRow>> {
    let mut fields: Vec<_> = names.iter().map(|&name| Field::new(name, DataType::String)).collect();
    fields.push(Field::new(size, DataType::UInt64));
    let mut table = import::read(text, &fields, &|_| true)?;
    if let Some(missing) = fields.iter().find(|field| table.block.position(&field.name).is_none()) {
        return Err(Fault::new(table.start, format!("there is no column `{}`. Add it to the query.", missing.name)));
    }
    // Only a header leaves columns unknown, and only with a header can the optional ones be told.
    if !table.unknown.is_empty() {
        fields.extend([Field::new("active", DataType::Bool), Field::new("data_compressed_bytes", DataType::UInt64)]);
        table = import::read(text, &fields, &|_| true)?;
    }
    let columns = &table.block.columns;
    let (active, column_bytes) = (table.block.column("active"), table.block.column("data_compressed_bytes"));
    let is_active = |&(row, _): &(usize, _)| active.is_none_or(|active| active.numbers::<u8>()[row] != 0);
    let row = |(row, &at): (usize, &usize)| {
        let text = |column: &Column| String::from_utf8_lossy(column.strings().get(row)).trim().to_string();
        let number = |column: &Column| column.numbers::<u64>()[row];
        let texts = std::array::from_fn(|position| columns[..names.len()].get(position).map(text).unwrap_or_default());
        ListedRow { at, texts, bytes: number(&columns[names.len()]), column_bytes: column_bytes.map(number) }
    };
    Ok(table.row_starts.iter().enumerate().filter(is_active).map(row).collect())
}
