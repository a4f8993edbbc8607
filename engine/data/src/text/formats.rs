//! ClickHouse's formats by name, and writing a result in one.

use super::pretty::is_right_aligned;
use super::strings::{escape, write_string};
use super::{Style, readable_quantity, write_value};
use crate::cast::{Mode, cast};
use crate::{Block, DataType, Field, Result, Value, bail, not_modelled};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    TabSeparated,
    Raw,
    Csv,
    JsonEachRow,
    JsonCompactEachRow,
    Values,
    Vertical,
    Tskv,
    Markdown,
    Null,
}

pub(super) struct Format {
    pub layout: Layout,
    /// One for names, two for names and types.
    pub header_rows: usize,
}

const OTHER_FORMATS: &str = "Arrow ArrowStream Avro AvroConfluent BSONEachRow CapnProto CustomSeparated \
    CustomSeparatedIgnoreSpaces DWARF Form Hash HiveText JSON JSONAsObject JSONAsString JSONColumns \
    JSONColumnsWithMetadata JSONCompact JSONCompactColumns JSONCompactEachRowWithProgress JSONCompactStrings \
    JSONCompactStringsEachRow JSONCompactStringsEachRowWithProgress JSONEachRowWithProgress JSONObjectEachRow \
    JSONStrings JSONStringsEachRow JSONStringsEachRowWithProgress LineAsString MsgPack MySQLDump MySQLWire Native Npy \
    ODBCDriver2 ORC One Parquet ParquetMetadata PostgreSQLWire Pretty PrettyCompact PrettyCompactMonoBlock \
    PrettyCompactNoEscapes PrettyCompactNoEscapesMonoBlock PrettyJSONEachRow PrettyJSONLines PrettyMonoBlock \
    PrettyNDJSON PrettyNoEscapes PrettyNoEscapesMonoBlock PrettySpace PrettySpaceMonoBlock PrettySpaceNoEscapes \
    PrettySpaceNoEscapesMonoBlock Prometheus Protobuf ProtobufList ProtobufSingle RawBLOB Regexp RowBinary \
    RowBinaryWithDefaults SQLInsert Template TemplateIgnoreSpaces XML";

impl Format {
    pub fn named(name: &str) -> Result<Format> {
        let lowercase = name.to_ascii_lowercase();
        let headed = [("withnames", 1), ("withnamesandtypes", 2)];
        let headed = headed.into_iter().find_map(|(suffix, rows)| Some((lowercase.strip_suffix(suffix)?, rows)));
        let (stem, header_rows) = headed.unwrap_or((&lowercase, 0));
        let layout = match (stem, header_rows) {
            ("tabseparated" | "tsv", _) => Layout::TabSeparated,
            ("tabseparatedraw" | "tsvraw" | "raw", _) => Layout::Raw,
            ("csv", _) => Layout::Csv,
            ("jsoncompacteachrow", _) => Layout::JsonCompactEachRow,
            ("jsoneachrow" | "jsonlines" | "ndjson", 0) => Layout::JsonEachRow,
            ("values", 0) => Layout::Values,
            ("vertical", 0) => Layout::Vertical,
            ("tskv", 0) => Layout::Tskv,
            ("markdown" | "md", 0) => Layout::Markdown,
            ("null", 0) => Layout::Null,
            _ if OTHER_FORMATS.split(' ').any(|other| other.eq_ignore_ascii_case(stem)) => {
                return Err(not_modelled!("the format {name}"));
            }
            _ => bail!(UNKNOWN_FORMAT, "Unknown format {name}"),
        };
        Ok(Format { layout, header_rows })
    }
}

impl Layout {
    /// The style of values, and what comes before, between and after those of a row.
    fn punctuation(self) -> (Style, [&'static str; 3]) {
        match self {
            Layout::TabSeparated | Layout::Tskv => (Style::Escaped, ["", "\t", "\n"]),
            Layout::Raw => (Style::Plain, ["", "\t", "\n"]),
            Layout::Csv => (Style::Csv, ["", ",", "\n"]),
            Layout::JsonEachRow => (Style::Json, ["{", ",", "}\n"]),
            Layout::JsonCompactEachRow => (Style::Json, ["[", ", ", "]\n"]),
            Layout::Values => (Style::Quoted, ["(", ",", ")"]),
            Layout::Markdown => (Style::Escaped, ["| ", " | ", " |\n"]),
            Layout::Vertical | Layout::Null => (Style::Plain, ["", "\n", "\n"]),
        }
    }

    fn write_row(
        self,
        out: &mut Vec<u8>,
        cells: usize,
        cell: &dyn Fn(&mut Vec<u8>, usize) -> Result<()>,
    ) -> Result<()> {
        let (_, [before, between, after]) = self.punctuation();
        for position in 0..cells {
            out.extend_from_slice(if position == 0 { before } else { between }.as_bytes());
            cell(out, position)?;
        }
        out.extend_from_slice(after.as_bytes());
        Ok(())
    }

    /// What is written before each value of a column.
    fn label(self, field: &Field, fields: &[Field]) -> Vec<u8> {
        let (mut label, name) = (Vec::new(), field.name.as_bytes());
        match self {
            Layout::JsonEachRow => {
                write_string(&mut label, name, Style::Json);
                label.push(b':');
            }
            Layout::Tskv => {
                escape(&mut label, name, b'=');
                label.push(b'=');
            }
            Layout::Vertical => {
                let width = fields.iter().map(|field| field.name.chars().count() + 2).max().unwrap_or(0);
                label.extend(format!("{:width$}", format!("{}:", field.name)).bytes());
            }
            _ => {}
        }
        label
    }
}

/// A result in one of ClickHouse's output formats, by name.
pub fn write_block(out: &mut Vec<u8>, format: &str, block: &Block, totals: Option<&Block>) -> Result<()> {
    let Format { layout, header_rows } = Format::named(format)?;
    let (style, _) = layout.punctuation();
    let fields = &block.fields;
    for header in 0..header_rows.max(usize::from(layout == Layout::Markdown)) {
        layout.write_row(out, fields.len(), &|out, position| {
            let Field { name, ty } = &fields[position];
            write_string(out, if header == 0 { name.to_string() } else { ty.to_string() }.as_bytes(), style);
            Ok(())
        })?;
    }
    if layout == Layout::Markdown {
        out.extend(fields.iter().flat_map(|field| if is_right_aligned(&field.ty) { b"|-:" } else { b"|:-" }));
        out.extend(b"|\n");
    }

    let labels: Vec<_> = fields.iter().map(|field| layout.label(field, fields)).collect();
    let write_row = |out: &mut Vec<u8>, block: &Block, row: usize| {
        layout.write_row(out, fields.len(), &|out, position| {
            let (column, ty) = (&block.columns[position], &fields[position].ty);
            out.extend_from_slice(&labels[position]);
            let is_raw_null = layout == Layout::Raw && column.split_nulls().1.is_some_and(|nulls| nulls[row] != 0);
            write_value(out, column, ty, row, if is_raw_null { Style::Escaped } else { style })?;
            if layout == Layout::Vertical && ty.base().is_number() {
                let number = cast(&column.slice(row..row + 1), ty, &DataType::Float64.nullable(), Mode::Plain)?;
                if let Value::Float(number) = number.value(0)
                    && number.is_finite()
                    && number.abs() > 1e6
                {
                    out.extend(format!(" -- {}", readable_quantity(number)).bytes());
                }
            }
            Ok(())
        })
    };
    let write_title =
        |out: &mut Vec<u8>, title: &str| out.extend(format!("{title}\n{}\n", "─".repeat(title.len())).bytes());
    for row in 0..block.rows {
        match layout {
            Layout::Null => break,
            Layout::Values => out.extend((row > 0).then_some(b',')),
            Layout::Vertical => {
                out.extend((row > 0).then_some(b'\n'));
                write_title(out, &format!("Row {}:", row + 1));
            }
            _ => {}
        }
        write_row(out, block, row)?;
    }
    if let Some(totals) = totals.filter(|totals| totals.rows > 0) {
        match layout {
            Layout::TabSeparated | Layout::Raw | Layout::Csv => out.push(b'\n'),
            Layout::Vertical => {
                out.extend(b"\n\n");
                write_title(out, "Totals:");
            }
            _ => return Ok(()),
        }
        write_row(out, totals, 0)?;
    }
    Ok(())
}
