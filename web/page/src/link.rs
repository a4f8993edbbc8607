//! Share links, by `web/glue/link.ts`. An error is a sentence for the user.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::glue;
use crate::texts::{Texts, from_json, to_json};

/// The name of the only text in a link that carries a record.
const RECORD: &str = "record";

pub async fn make(kind: &str, texts: &Texts) -> Result<String, String> {
    let link = glue::make_link(kind, texts.to_object()).await.map_err(glue::message)?;
    Ok(link.as_string().unwrap_or_default())
}

/// Takes the link out of the address, if one of this kind is there.
pub async fn take(kind: &str) -> Result<Option<Texts>, String> {
    let texts = glue::take_link(kind).await.map_err(glue::message)?;
    Ok((!texts.is_undefined()).then(|| Texts::from_object(texts)))
}

pub async fn make_record(kind: &str, record: &impl Serialize) -> Result<String, String> {
    make(kind, &Texts::of(&[(RECORD, &to_json(record))])).await
}

pub async fn take_record<T: DeserializeOwned>(kind: &str) -> Result<Option<T>, String> {
    let record = |texts: Texts| from_json(&texts.get(RECORD)).ok_or("This link is damaged. Ask for it again.".into());
    take(kind).await?.map(record).transpose()
}
