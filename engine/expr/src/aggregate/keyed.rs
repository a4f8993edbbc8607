//! Functions applied to each key of a map: the -Map combinator, and sumMap, minMap and maxMap of arrays.

use data::group::{Grouper, group_offsets};
use data::sort::{Direction, permutation};
use data::{Column, DataType, Result, bail, not_modelled};

use super::combinators::{item_types, skipping_nulls};
use super::recipe::Recipe;
use super::{Accumulator, Groups};
use crate::array_kernels::{aligned_items, arrays_of, rearrange, tuples_of};

/// Applies `inner` to the values of each key of a map. The result is a map in key order.
pub fn by_key(key: &DataType, inner: Recipe) -> Recipe {
    let state = DataType::array(DataType::tuple(vec![key.clone(), inner.state.clone()]));
    let result = DataType::Map(key.clone().into(), inner.result.clone().into());
    let types = [DataType::UInt32, key.clone()];
    Recipe::new(state, result, move || Keyed { entries: Grouper::new(&types), inner: inner.accumulator() })
}

/// Takes an array of keys and arrays of values, or one tuple of those, and gives such a tuple.
pub fn mapped_arrays(
    name: &str,
    arguments: &[DataType],
    of_values: fn(&DataType) -> Option<Recipe>,
    drops_zeros: bool,
) -> Result<Recipe> {
    if let [DataType::Tuple(tuple)] = arguments {
        let recipe = mapped_arrays(name, &tuple.elements, of_values, drops_zeros)?;
        return Ok(recipe.fed(|inner, groups, arguments| inner.add(groups, arguments[0].elements())));
    }
    if arguments.len() < 2 {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{name} takes an array of keys and at least one array of values");
    }
    let items = item_types(name, arguments)?;
    let unsupported = |ty: &DataType| not_modelled!("{name} of Array({ty})");
    if items[0].is_nullable() || !items[0].can_be_nullable() {
        return Err(unsupported(&items[0]));
    }
    let (mut members, mut results) = (Vec::new(), vec![DataType::array(items[0].clone())]);
    for (position, item) in items[1..].iter().enumerate() {
        let recipe = of_values(item.base()).filter(|_| drops_zeros || !item.is_nullable());
        let recipe = recipe.ok_or_else(|| unsupported(item))?;
        results.push(DataType::array(recipe.result.clone()));
        members.push(skipping_nulls(recipe).of(move |values| Ok(values[0].elements()[position].clone())));
    }
    let recipe = by_key(&items[0], Recipe::together(members)).fed(|inner, groups, arguments| {
        let Some((offsets, mut keys)) = aligned_items(arguments) else {
            bail!(BAD_ARGUMENTS, "The arrays of keys and values have different sizes");
        };
        let values = tuples_of(keys.split_off(1));
        inner.add(groups, &[arrays_of(offsets, tuples_of(vec![keys.remove(0), values]))])
    });
    Ok(recipe.then(DataType::tuple(results), move |maps| {
        let maps = if drops_zeros { without_zeros(&maps) } else { maps };
        let (offsets, pairs) = (&maps.arrays().offsets, maps.arrays().items.elements());
        let columns = pairs[..1].iter().chain(pairs[1].elements());
        Ok(tuples_of(columns.map(|items| arrays_of(offsets.clone(), items.clone())).collect()))
    }))
}

fn without_zeros(maps: &Column) -> Column {
    let non_zero = Vec::from_iter(maps.arrays().items.elements()[1].elements().iter().map(Column::truth));
    rearrange(maps.arrays(), |_, entries, kept| {
        kept.extend(entries.filter(|&entry| non_zero.iter().any(|values| values[entry as usize] != 0)));
    })
}

/// Each pair of a group and a key is a group of the inner accumulator.
struct Keyed {
    entries: Grouper,
    inner: Box<dyn Accumulator>,
}

impl Keyed {
    fn entries_of(&mut self, groups: Groups, maps: &Column) -> (Vec<u32>, Column) {
        groups.with_items(maps.arrays(), |groups, pairs| {
            let keys = [groups.ids().into_owned().into(), pairs.elements()[0].clone()];
            (self.entries.assign(&keys, groups.rows()), pairs.elements()[1].clone())
        })
    }
}

fn sorted_maps(entries: &Grouper, values: Column, groups: usize) -> Column {
    let keys = entries.keys();
    let pairs = tuples_of(vec![keys[1].clone(), values]);
    let ascending = Vec::from_iter(keys.iter().map(|key| (key.clone(), Direction::default())));
    let sorted = permutation(&ascending, pairs.len(), None).map(|order| pairs.take(&order));
    arrays_of(group_offsets(keys[0].numbers::<u32>(), groups), sorted.unwrap_or(pairs))
}

impl Accumulator for Keyed {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        let (ids, values) = self.entries_of(groups, &arguments[0]);
        self.inner.add(Groups::Many { ids: &ids, count: self.entries.groups() }, &[values])
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        let (ids, states) = self.entries_of(groups, states);
        self.inner.merge(Groups::Many { ids: &ids, count: self.entries.groups() }, &states)
    }

    fn bytes_held(&self) -> u64 {
        self.entries.bytes_held() + self.inner.bytes_held()
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(sorted_maps(&self.entries, self.inner.states(self.entries.groups())?, groups))
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(sorted_maps(&self.entries, self.inner.finish(self.entries.groups())?, groups))
    }
}
