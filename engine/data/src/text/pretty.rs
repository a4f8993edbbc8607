//! The Pretty formats, without colours. A quick query's blocks reach them as one.

use super::{Style, display, readable_quantity};
use crate::{Block, DataType, Result, not_modelled};

/// From here on ClickHouse repeats the header, cuts a name or a value short, or turns the table on its side.
const MOST_ROWS: usize = 49;
const MOST_NAME_WIDTH: usize = 24;
const MOST_WIDTH: usize = 250;

/// The left end, the padding, the joint and the right end of a line.
type Frame = [&'static str; 4];

/// `None` if the format is not one of these.
pub fn write_pretty(format: &str, block: &Block, numbers_rows: bool) -> Option<Result<String>> {
    let lowercase = format.to_ascii_lowercase();
    let kind = lowercase.strip_prefix("pretty")?.trim_end_matches("monoblock").trim_end_matches("noescapes");
    matches!(kind, "" | "compact" | "space").then(|| table(kind, block, numbers_rows))
}

fn table(kind: &str, block: &Block, numbers_rows: bool) -> Result<String> {
    if block.rows == 0 {
        return Ok(String::new());
    }
    let refusal = || not_modelled!("a Pretty table with over {MOST_ROWS} rows, or long or unusual text");
    if block.rows > MOST_ROWS {
        return Err(refusal());
    }
    let names: Vec<String> = block.fields.iter().map(|field| field.name.to_string()).collect();
    let cells = |row| block.iter().map(|(field, column)| display(column, &field.ty, row, Style::Plain)).collect();
    let rows: Vec<Vec<String>> = (0..block.rows).map(cells).collect();
    let lines = || rows.iter().chain([&names]);
    let widths: Vec<usize> =
        (0..names.len()).map(|at| lines().map(|cells| cells[at].chars().count()).fold(0, usize::max)).collect();
    let is_one_column_wide =
        |character: char| !character.is_control() && character < '\u{300}' || "ᴺᵁᴸ".contains(character);
    if !lines().flatten().all(|cell| cell.chars().all(is_one_column_wide))
        || names.iter().any(|name| name.len() > MOST_NAME_WIDTH)
        || widths.iter().map(|width| width + 3).sum::<usize>() > MOST_WIDTH
    {
        return Err(refusal());
    }

    let margin = if numbers_rows { block.rows.to_string().len() + 2 } else { 0 };
    let line = |label: &str, [left, padding, joint, right]: Frame, cells: &[String]| {
        let padded = |((cell, width), field): ((&String, &usize), &crate::Field)| {
            let gap = padding.repeat(width - cell.chars().count());
            let (before, after) = if is_right_aligned(&field.ty) { (&*gap, "") } else { ("", &*gap) };
            [padding, before, cell, after, padding].concat()
        };
        let cells: Vec<_> = cells.iter().zip(&widths).zip(&block.fields).map(padded).collect();
        format!("{label:>margin$}{left}{}{right}", cells.join(joint))
    };
    let rule = |frame: Frame| line("", frame, &vec![String::new(); names.len()]);
    let frame = if kind == "space" { ["", " ", " ", ""] } else { ["│", " ", "│", "│"] };
    let mut lines = match kind {
        "" => vec![rule(["┏", "━", "┳", "┓"]), line("", ["┃", " ", "┃", "┃"], &names), rule(["┡", "━", "╇", "┩"])],
        "compact" => vec![line("", ["┌", "─", "┬", "┐"], &names)],
        _ => vec![line("", frame, &names).strip_suffix(' ').unwrap_or_default().into(), String::new()],
    };
    for (row, cells) in rows.iter().enumerate() {
        lines.extend((row > 0 && kind.is_empty()).then(|| rule(["├", "─", "┼", "┤"])));
        let label = if numbers_rows { format!("{}. ", row + 1) } else { String::new() };
        let is_lone_number = block.rows == 1 && names.len() == 1 && block.fields[0].ty.base().is_number();
        let large =
            cells[0].parse().ok().filter(|number: &f64| is_lone_number && number.is_finite() && number.abs() > 1e6);
        let tip = large.map_or_else(String::new, |number| format!(" -- {}", readable_quantity(number)));
        lines.push(line(&label, frame, cells) + &tip);
    }
    lines.extend((kind != "space").then(|| rule(["└", "─", "┴", "┘"])));
    Ok(lines.join("\n") + "\n")
}

pub(super) fn is_right_aligned(ty: &DataType) -> bool {
    ty.base().is_temporal() || ty.base().is_number() && *ty.base() != DataType::Bool
}
