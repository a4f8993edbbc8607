//! Named texts, which is all that a draft or a link holds. What has more structure is JSON in one of them.

use std::rc::Rc;

use js_sys::{Array, JSON, Object, Reflect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

/// In the order in which they were last set.
#[derive(Clone, Default, PartialEq)]
pub struct Texts(Vec<(String, Rc<str>)>);

impl Texts {
    pub fn of(texts: &[(&str, &str)]) -> Self {
        Self(texts.iter().map(|&(name, text)| (name.into(), text.into())).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Rc<str>)> {
        self.0.iter().map(|(name, text)| (name.as_str(), text))
    }

    pub fn find(&self, name: &str) -> Option<Rc<str>> {
        self.iter().find(|(known, _)| *known == name).map(|(_, text)| text.clone())
    }

    /// Empty if there is none.
    pub fn get(&self, name: &str) -> Rc<str> {
        self.find(name).unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, text: &str) {
        self.remove(name);
        self.0.push((name.into(), text.into()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| known != name);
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
        for (name, text) in self.iter() {
            Reflect::set(&object, &name.into(), &(&**text).into()).unwrap_throw();
        }
        object.into()
    }
}

pub fn to_json(record: &impl Serialize) -> String {
    JSON::stringify(&serde_wasm_bindgen::to_value(record).unwrap_throw()).unwrap_throw().into()
}

pub fn from_json<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_wasm_bindgen::from_value(JSON::parse(json).ok()?).ok()
}
