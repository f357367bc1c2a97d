//! How the Gateway API's types are read: a field that is left out is empty.

macro_rules! read {
    ($($(#[$attribute:meta])* pub struct $name:ident $fields:tt)*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$attribute])*
        pub struct $name $fields
    )*};
}

pub(super) use read;
