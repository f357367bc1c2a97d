//! An Application while its sources are read.

use crate::input::deploy::context::Context;
use crate::input::deploy::unit::Unit;
use crate::input::document::origin::Located;
use serde_json::Value;

pub struct Application<'a, 'r> {
    pub cx: &'a Context<'a, 'r>,
    pub object: &'a Located,
    /// As they are written.
    pub sources: Vec<Value>,
    pub unit: Unit,
}
