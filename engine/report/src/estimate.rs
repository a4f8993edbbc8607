//! What a patch would cost on the production table, on one replica.

use words::{count, grouped};

plain! {
    pub struct Estimate {
        pub as_written: Scenario,
        /// `None` if the patch has no IN PARTITION.
        pub without_in_partition: Option<Scenario>,
        /// What the figures rest on, a sentence each.
        pub notes: Vec<String>,
    }

    pub struct Scenario {
        pub total: Load,
        pub disks: Vec<(String, Load)>,
    }

    /// Which parts hold a match is unknown, so the bytes are ranges: from no part to every part in reach.
    #[derive(Copy)]
    pub struct Load {
        /// Those that the patch reaches, as are `parts` and `bytes`.
        pub partitions: usize,
        pub parts: usize,
        pub bytes: u64,
        /// Out of reach, and still linked under a new name, as happens on a table that is not replicated.
        pub parts_renamed: usize,
        /// To try the predicate, if no index helps.
        pub most_bytes_read: u64,
        pub most_bytes_rewritten: u64,
        pub least_bytes_linked: u64,
    }
}

impl Estimate {
    /// With their titles.
    pub fn scenarios(&self) -> impl Iterator<Item = (&'static str, &Scenario)> {
        let unscoped = self.without_in_partition.iter().map(|scenario| ("Without IN PARTITION", scenario));
        [("As written", &self.as_written)].into_iter().chain(unscoped)
    }
}

impl Load {
    pub const HEADINGS: [&str; 8] =
        ["Disk", "Partitions", "Parts", "Their size", "Read", "Rewritten", "Linked", "Only renamed"];

    /// What follows the disk's name under [`Self::HEADINGS`].
    pub fn cells(&self) -> [String; 7] {
        let up_to = |bytes| if bytes == 0 { size(0) } else { format!("0 to {}", size(bytes)) };
        [
            grouped(self.partitions),
            grouped(self.parts),
            size(self.bytes),
            up_to(self.most_bytes_read),
            up_to(self.most_bytes_rewritten),
            if self.bytes == 0 { size(0) } else { format!("at least {}", size(self.least_bytes_linked)) },
            grouped(self.parts_renamed),
        ]
    }
}

impl Scenario {
    pub fn summary(&self) -> String {
        let Load { partitions, bytes, most_bytes_rewritten, .. } = self.total;
        let place = match &self.disks.iter().filter(|(_, load)| load.parts > 0).collect::<Vec<_>>()[..] {
            [] => return "It reaches none of the listed parts.".into(),
            [(disk, _)] => format!("on disk `{disk}`"),
            disks => {
                let shares: Vec<_> =
                    disks.iter().map(|(disk, load)| format!("{} on `{disk}`", load.partitions)).collect();
                format!("({})", shares.join(", "))
            }
        };
        let (rewritten, whole) = (size(most_bytes_rewritten), size(bytes));
        format!("It reaches {} {place}, and rewrites up to {rewritten} of {whole}.", count(partitions, "partition"))
    }
}

/// As `formatReadableSize` writes it, in integers so that the page needs no code to print floats.
pub fn size(bytes: u64) -> String {
    let step = bytes.max(1).ilog2() / 10;
    let hundredths = ((u128::from(bytes) * 200) >> (10 * step)).div_ceil(2);
    match step {
        0 => format!("{bytes} B"),
        _ => format!("{}.{:02} {}iB", hundredths / 100, hundredths % 100, char::from(b"KMGTPE"[step as usize - 1])),
    }
}
