//! A part's directory: the files that ClickHouse would write, by name.

use std::sync::Arc;

use data::{Arrange, Column, Field};

use super::streams::{Size, escape, estimate, streams};
use super::{Format, Part};
use crate::Schema;

const METADATA_VERSION: &str = "metadata_version.txt";

/// An inode: directories that hold the same id share the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(pub u64);

#[derive(Clone, Debug, Default)]
pub struct FileIds(u64);

impl FileIds {
    pub fn fresh(&mut self) -> FileId {
        self.0 += 1;
        FileId(self.0)
    }

    pub fn has_given(&self, id: FileId) -> bool {
        id.0 <= self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub name: Arc<str>,
    pub id: FileId,
    /// An estimate.
    pub bytes: u64,
    /// An estimate of the same bytes before compression.
    pub uncompressed_bytes: u64,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// One stream of a Wide part's column, or its marks.
    Column {
        name: Arc<str>,
        marks: bool,
    },
    /// A Compact part's `data.bin`, or its marks.
    AllColumns {
        marks: bool,
    },
    SkipIndex(Arc<str>),
    /// A projection's whole subdirectory.
    Projection(Arc<str>),
    /// The primary index, the partition value and the min-max index.
    Index,
    /// `checksums.txt`, `columns.txt` and the like.
    Metadata,
}

/// The files that a mutation need not write, because the part that it starts from has them.
#[derive(Default)]
pub(crate) struct Links<'a> {
    pub files: &'a [File],
    /// For each column of the new part, its field in the old one if it is unchanged.
    pub columns: Vec<Option<&'a Field>>,
    pub skip_indexes: Vec<String>,
    pub projections: Vec<String>,
    /// The primary index, the partition's files and the row count.
    pub keys: bool,
    pub ttl: bool,
}

impl Content {
    pub fn is_data(&self) -> bool {
        matches!(self, Content::Column { marks: false, .. } | Content::AllColumns { marks: false })
    }

    pub fn is_marks(&self) -> bool {
        matches!(self, Content::Column { marks: true, .. } | Content::AllColumns { marks: true })
    }
}

impl Part {
    /// That file belongs to the table, so an attached part never shares it.
    pub fn replace_metadata_version(&mut self, id: Option<FileId>) {
        let new = |id| File {
            name: METADATA_VERSION.into(),
            id,
            bytes: 1,
            uncompressed_bytes: 1,
            content: Content::Metadata,
        };
        let others = self.files.iter().filter(|file| &*file.name != METADATA_VERSION).cloned();
        let mut files: Vec<_> = others.chain(id.map(new)).collect();
        files.arrange_by(|left, right| left.name.cmp(&right.name));
        self.files = files.into();
    }
}

struct Directory<'a> {
    /// Each with whether it is a link.
    files: Vec<(File, bool)>,
    file_ids: &'a mut FileIds,
    old: &'a [File],
}

impl Directory<'_> {
    /// Links to the old part's file `link`, if it has one of that name, and otherwise writes.
    fn add(&mut self, name: String, content: Content, link: Option<&str>, size: &dyn Fn() -> Size) {
        let name: Arc<str> = name.into();
        let old = link.and_then(|link| self.old.binary_search_by(|old| (*old.name).cmp(link)).ok());
        let file = match old {
            Some(old) => File { name, content, ..self.old[old].clone() },
            None => {
                let Size { compressed: bytes, uncompressed: uncompressed_bytes } = size();
                File { name, id: self.file_ids.fresh(), bytes, uncompressed_bytes, content }
            }
        };
        self.files.push((file, old.is_some()));
    }

    fn finish(mut self) -> Arc<[File]> {
        // Nested columns share a file of sizes, which is new if any of them is.
        self.files.arrange_by(|left, right| left.0.name.cmp(&right.0.name).then(left.1.cmp(&right.1)));
        self.files.dedup_by(|later, first| later.0.name == first.0.name);
        self.files.into_iter().map(|(file, _)| file).collect()
    }

    fn add_or_keep(&mut self, name: &str, content: Content, keep: bool, size: &dyn Fn() -> Size) {
        self.add(name.into(), content, keep.then_some(name), size);
    }
}

/// The directory of a part that is otherwise complete.
pub(crate) fn list(schema: &Schema, part: &Part, links: &Links, file_ids: &mut FileIds) -> Arc<[File]> {
    let mut directory = Directory { files: Vec::new(), file_ids, old: links.files };
    let settings = &schema.settings;
    let version = match part.format {
        Format::Compact if settings.flag("write_marks_for_substreams_in_compact_parts") => "4",
        Format::Compact => "3",
        Format::Wide if part.has_final_mark => "2",
        Format::Wide => "",
    };
    let marks = format!("{}mrk{version}", if settings.flag("compress_marks") { "c" } else { "" });
    let marks_size = |streams: usize| {
        let entries = (part.marks() * streams) as u64;
        Size { compressed: 40 + entries * 4, uncompressed: entries * 24 }
    };
    let total = |field: &Field, column: &Column| streams(field, column, settings).iter().map(estimate).sum::<Size>();

    if part.format == Format::Compact {
        let data = || part.data.iter().map(|(field, column)| total(field, column)).sum();
        directory.add("data.bin".into(), Content::AllColumns { marks: false }, None, &data);
        let size = || marks_size(part.data.fields.len());
        directory.add(format!("data.{marks}"), Content::AllColumns { marks: true }, None, &size);
    }
    for (at, (field, column)) in part.data.iter().enumerate().filter(|_| part.format == Format::Wide) {
        let old = links.columns.get(at).and_then(|old| Some(streams((*old)?, column, settings))).unwrap_or_default();
        for (position, stream) in streams(field, column, settings).iter().enumerate() {
            for (extension, marks) in [("bin", false), (&*marks, true)] {
                let link = old.get(position).map(|old| format!("{}.{extension}", old.name));
                let content = Content::Column { name: field.name.clone(), marks };
                let size = || if marks { marks_size(1) } else { estimate(stream) };
                directory.add(format!("{}.{extension}", stream.name), content, link.as_deref(), &size);
            }
        }
    }
    for index in schema.skip_indexes.iter().filter(|index| part.skip_indexes.contains_key(&index.definition.name)) {
        let name = &*index.definition.name;
        let (content, keep) = (Content::SkipIndex(name.into()), links.skip_indexes.contains(&index.definition.name));
        let (file, bytes) = index.file(&part.granules);
        directory.add_or_keep(&file, content.clone(), keep, &|| Size::plain(bytes));
        directory.add_or_keep(&format!("skp_idx_{name}.{marks}"), content, keep, &|| marks_size(1));
    }
    for projection in &schema.projections {
        let name = &*projection.name;
        let Some(&rows) = part.projections.get(name) else { continue };
        let size = || {
            let read = part.data.iter().filter(|(field, _)| projection.columns.contains(field));
            read.map(|(field, column)| total(field, column)).sum::<Size>().scaled(rows, part.rows())
        };
        directory.add_or_keep(
            &format!("{name}.proj"),
            Content::Projection(name.into()),
            links.projections.contains(&projection.name),
            &size,
        );
    }

    add_small_files(&mut directory, schema, part, links);
    directory.finish()
}

/// The keys and the bookkeeping.
fn add_small_files(directory: &mut Directory, schema: &Schema, part: &Part, links: &Links) {
    let settings = &schema.settings;
    let mut small =
        |name: &str, content, keep, bytes| directory.add_or_keep(name, content, keep, &|| Size::plain(bytes));
    if !schema.primary_key.bound.is_empty() {
        let bytes =
            part.primary_index.iter().zip(&schema.primary_key.bound).map(|(key, bound)| key.byte_size(&bound.ty));
        let name = if settings.flag("compress_primary_key") { "primary.cidx" } else { "primary.idx" };
        small(name, Content::Index, links.keys, 34 + bytes.sum::<u64>());
    }
    if !schema.partition_key.bound.is_empty() {
        small("partition.dat", Content::Index, links.keys, 4 * part.partition.values.len() as u64);
    }
    for field in schema.partition_key.columns().iter().take(part.minmax.len()) {
        let bytes = Column::defaults(&field.ty, 2).byte_size(&field.ty);
        small(&format!("minmax_{}.idx", escape(&field.name)), Content::Index, links.keys, bytes);
    }
    if !part.ttl_ranges.is_empty() {
        small("ttl.txt", Content::Metadata, links.ttl, 20 + 45 * part.ttl_ranges.len() as u64);
    }
    let columns = part.data.fields.len() as u64;
    small("count.txt", Content::Metadata, links.keys, part.rows().to_string().len() as u64);
    small("checksums.txt", Content::Metadata, false, 140 + 45 * columns);
    small("columns.txt", Content::Metadata, false, 36 + 15 * columns);
    if part.rows() > 0 || part.format == Format::Compact || (links.keys && part.knows_substreams) {
        small("columns_substreams.txt", Content::Metadata, false, 40 + 35 * columns);
    }
    small("default_compression_codec.txt", Content::Metadata, false, 10);
    small(METADATA_VERSION, Content::Metadata, false, 1);
}
