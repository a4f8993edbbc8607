//! From the group of each item to the items of each group.

/// Where each group's items start if they are put in order of group, and where the last group's end.
pub fn group_offsets(groups: &[u32], count: usize) -> Vec<u32> {
    let mut offsets = vec![0; count + 1];
    groups.iter().for_each(|&group| offsets[group as usize + 1] += 1);
    (0..count).for_each(|group| offsets[group + 1] += offsets[group]);
    offsets
}

/// The [`group_offsets`], and the items in order of group. Those of one group keep their order.
pub fn sorted_by_group(items: impl Iterator<Item = u32>, groups: &[u32], count: usize) -> (Vec<u32>, Vec<u32>) {
    let offsets = group_offsets(groups, count);
    let (mut next, mut sorted) = (offsets.clone(), vec![0; groups.len()]);
    for (item, &group) in items.zip(groups) {
        sorted[next[group as usize] as usize] = item;
        next[group as usize] += 1;
    }
    (offsets, sorted)
}
