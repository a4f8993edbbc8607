//! What the reviewer typed, by name. Saved drafts and share links hold these names, so they never change.

use std::rc::Rc;

use js_sys::{Array, Object, Reflect};
use report::{Input, Request};
use wasm_bindgen::prelude::*;
use wire::review::Sources;

pub const TABLE: &str = "table";
/// Before a placeholder's name.
pub const VALUE: &str = "value:";
/// Output from a real server.
const PASTED: [Input; 3] = [Input::Rows, Input::Parts, Input::PartsColumns];

#[derive(Clone, Default, PartialEq)]
pub struct Texts(Vec<(String, Rc<str>)>);

impl Texts {
    pub fn get(&self, name: &str) -> Rc<str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, text)| text.clone()).unwrap_or_default()
    }

    pub fn has(&self, input: Input) -> bool {
        !self.get(input.name()).trim_start().is_empty()
    }

    pub fn set(&mut self, name: &str, text: &str) {
        self.0.retain(|(known, _)| known != name);
        self.0.push((name.into(), text.into()));
    }

    pub fn is_source(name: &str) -> bool {
        name == Input::Setup.name() || PASTED.iter().any(|input| input.name() == name)
    }

    pub fn has_pasted(&self) -> bool {
        PASTED.iter().any(|&input| self.has(input))
    }

    pub fn without_pasted(mut self) -> Self {
        self.0.retain(|(name, _)| PASTED.iter().all(|input| input.name() != name));
        self
    }

    pub fn sources(&self) -> Sources {
        let [setup, rows, parts, parts_columns] =
            [Input::Setup, Input::Rows, Input::Parts, Input::PartsColumns].map(|input| self.get(input.name()));
        Sources { setup, rows, parts, parts_columns }
    }

    pub fn request(&self) -> Request {
        let [patch, rollback, intent, assume] = [Input::Patch, Input::Rollback, Input::Intent, Input::Assume]
            .map(|input| self.get(input.name()).to_string());
        let values =
            self.0.iter().filter_map(|(name, text)| Some((name.strip_prefix(VALUE)?.into(), text.to_string())));
        Request { patch, rollback, intent, assume, table: self.get(TABLE).to_string(), values: values.collect() }
    }

    pub fn from_object(object: JsValue) -> Self {
        let entry = |entry: JsValue| {
            let entry = Array::from(&entry);
            Some((entry.get(0).as_string()?, entry.get(1).as_string()?.into()))
        };
        Self(Object::entries(object.unchecked_ref::<Object>()).iter().filter_map(entry).collect())
    }

    pub fn to_object(&self) -> JsValue {
        let object = Object::new();
        for (name, text) in &self.0 {
            Reflect::set(&object, &name.into(), &(&**text).into()).unwrap_throw();
        }
        object.into()
    }
}
