//! Building an aggregate function out of simpler ones.

use std::sync::Arc;

use data::cast::{Mode, cast};
use data::{Column, DataType, Result};

use super::{Accumulator, Groups};
use crate::array_kernels::tuples_of;

type Start = dyn Fn() -> Box<dyn Accumulator> + Send + Sync;
type Feed = dyn Fn(&mut dyn Accumulator, Groups, &[Column]) -> Result<()> + Send + Sync;
type Finish = dyn Fn(Box<dyn Accumulator>, usize) -> Result<Column> + Send + Sync;

/// The types of a function's state and result, and how to start computing them.
#[derive(Clone)]
pub struct Recipe {
    pub state: DataType,
    pub result: DataType,
    start: Arc<Start>,
}

impl Recipe {
    pub fn new<A: Accumulator + 'static>(
        state: DataType,
        result: DataType,
        start: impl Fn() -> A + Send + Sync + 'static,
    ) -> Self {
        Self { state, result, start: Arc::new(move || Box::new(start())) }
    }

    /// Several functions of the same arguments. The state and the result are tuples.
    pub fn together(recipes: Vec<Recipe>) -> Self {
        let (states, results) = recipes.iter().map(|recipe| (recipe.state.clone(), recipe.result.clone())).unzip();
        let start = move || Together(recipes.iter().map(Recipe::accumulator).collect());
        Self::new(DataType::tuple(states), DataType::tuple(results), start)
    }

    pub fn accumulator(&self) -> Box<dyn Accumulator> {
        (self.start)()
    }

    pub fn apply(&self, groups: Groups, arguments: &[Column]) -> Result<Column> {
        let mut accumulator = self.accumulator();
        accumulator.add(groups, arguments)?;
        accumulator.finish(groups.count())
    }

    /// Changes what the function does with a block of arguments.
    pub fn fed(
        self,
        feed: impl Fn(&mut dyn Accumulator, Groups, &[Column]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let result = self.result.clone();
        self.adapted(result, Some(Arc::new(feed)), None)
    }

    /// The function of one value computed from the arguments.
    pub fn of(self, argument: impl Fn(&[Column]) -> Result<Column> + Send + Sync + 'static) -> Self {
        self.fed(move |inner, groups, arguments| inner.add(groups, &[argument(arguments)?]))
    }

    /// Takes states in place of arguments.
    pub fn merging(self) -> Self {
        self.fed(|inner, groups, arguments| inner.merge(groups, &arguments[0]))
    }

    /// Gives the state in place of the result.
    pub fn unfinished(self) -> Self {
        let state = self.state.clone();
        self.adapted(state, None, Some(Arc::new(|inner, groups| inner.states(groups))))
    }

    /// Computes another result from this one.
    pub fn then(self, result: DataType, step: impl Fn(Column) -> Result<Column> + Send + Sync + 'static) -> Self {
        self.adapted(result, None, Some(Arc::new(move |inner, groups| step(inner.finish(groups)?))))
    }

    /// As [`then`](Self::then), for a result that depends on whether states were merged on the way.
    pub fn then_knowing_merges(
        self,
        result: DataType,
        step: impl Fn(Column, bool) -> Result<Column> + Send + Sync + 'static,
    ) -> Self {
        let (Self { state, start, .. }, step) = (self, Arc::new(step));
        Self::new(state, result, move || Watched { inner: start(), has_merged: false, step: step.clone() })
    }

    pub fn cast_to(self, result: DataType) -> Self {
        let (from, to) = (self.result.clone(), result.clone());
        if from == to { self } else { self.then(result, move |column| cast(&column, &from, &to, Mode::Plain)) }
    }

    /// Names the result by another type of the same layout.
    pub fn typed(self, result: DataType) -> Self {
        Self { result, ..self }
    }

    fn adapted(self, result: DataType, feed: Option<Arc<Feed>>, finish: Option<Arc<Finish>>) -> Self {
        let Self { state, start, .. } = self;
        Self::new(state, result, move || Adapted { inner: start(), feed: feed.clone(), finish: finish.clone() })
    }
}

struct Adapted {
    inner: Box<dyn Accumulator>,
    feed: Option<Arc<Feed>>,
    finish: Option<Arc<Finish>>,
}

impl Accumulator for Adapted {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        match &self.feed {
            Some(feed) => feed(&mut *self.inner, groups, arguments),
            None => self.inner.add(groups, arguments),
        }
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        self.inner.merge(groups, states)
    }

    fn bytes_held(&self) -> u64 {
        self.inner.bytes_held()
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        self.inner.states(groups)
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Column> {
        match self.finish {
            Some(finish) => finish(self.inner, groups),
            None => self.inner.finish(groups),
        }
    }
}

struct Watched {
    inner: Box<dyn Accumulator>,
    has_merged: bool,
    step: Arc<dyn Fn(Column, bool) -> Result<Column> + Send + Sync>,
}

impl Accumulator for Watched {
    fn bytes_held(&self) -> u64 {
        self.inner.bytes_held()
    }

    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        self.inner.add(groups, arguments)
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        self.has_merged = true;
        self.inner.merge(groups, states)
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        self.inner.states(groups)
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Column> {
        (self.step)(self.inner.finish(groups)?, self.has_merged)
    }
}

struct Together(Vec<Box<dyn Accumulator>>);

impl Accumulator for Together {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        self.0.iter_mut().try_for_each(|member| member.add(groups, arguments))
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        self.0.iter_mut().zip(states.elements()).try_for_each(|(member, states)| member.merge(groups, states))
    }

    fn bytes_held(&self) -> u64 {
        self.0.iter().map(|member| member.bytes_held()).sum()
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        self.0.into_iter().map(|member| member.states(groups)).collect::<Result<_>>().map(tuples_of)
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Column> {
        self.0.into_iter().map(|member| member.finish(groups)).collect::<Result<_>>().map(tuples_of)
    }
}
